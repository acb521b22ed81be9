import { basename, join, posix } from 'node:path';
import type { Construct } from 'constructs';
import type { PlannedObject } from '../../model/cluster/spec';
import { type Finding, KeelsonError, refuse, warning } from '../../model/findings/finding';
import { IMAGE_MARKER, MARKER_FIX } from '../../model/kubernetes/annotations';
import { KUSTOMIZATION_NAMES, looksLikeObject } from '../../model/kubernetes/objects';
import { toDnsLabel } from '../../model/text/names';
import { isWithin } from '../../model/text/paths';
import { readManifestYaml } from '../../model/text/yaml-kustomize';
import {
  documentsOf,
  MANIFEST_NAME,
  objectsIn,
  readBytes,
  readWithBases,
  refuseLostReferences,
  requirePath,
  requirePublic,
  seemsToHoldObjects,
} from './manifest-files';
import { refuseProps, shape } from './props';
import { anyText, optional, text } from './rules';
import { type Contribution, UnitPart } from './unit-part';

/** Give exactly one of these. A relative path starts at the project's folder. */
export interface ManifestsProps {
  /**
   * YAML text with any number of objects.
   * @default none
   */
  readonly yaml?: string;
  /**
   * A YAML or JSON file. Its objects join the unit's own.
   * @default none
   */
  readonly file?: string;
  /**
   * A folder, which is copied byte for byte, without what Git ignores and without plaintexts. It may have a
   * kustomization file, whose bases and files outside the folder are copied too.
   * @default none
   */
  readonly folder?: string;
}

const PROPS = shape<ManifestsProps>({ yaml: optional(anyText), file: optional(text), folder: optional(text) });

/** Objects that you already have as YAML. Those without a namespace get the unit's. */
export class Manifests extends UnitPart {
  constructor(
    scope: Construct,
    id: string,
    private readonly props: ManifestsProps,
  ) {
    super(scope, id, PROPS, props);
    if (Object.values(props).filter((value) => value !== undefined).length !== 1) {
      const cause = 'Manifests takes exactly one of "yaml", "file" and "folder".';
      refuseProps(this.origin, cause, 'Use one construct for each.');
    }
  }

  private fromFolder(given: string): Contribution {
    const { path } = this.node;
    requirePath(given, 'folder', this.origin);
    const { top: folder, inner: overlay, ...content } = readWithBases(given, this);
    refuseLostReferences(folder, content, path);
    const { files, leftOut } = content;
    const kustomized = files
      .filter((file) => KUSTOMIZATION_NAMES.includes(posix.basename(file.path)))
      .map((file) => posix.dirname(file.path));
    const isKustomized = (inner: string): boolean =>
      kustomized.some((outer) => outer !== inner && isWithin(outer, inner));
    const inUnit = (inner: string): string => posix.join(toDnsLabel(this.node.id), inner);

    const copiedFiles = files.map((file) => ({ ...file, path: inUnit(file.path) }));
    // Its bases are only copied.
    if (kustomized.includes(overlay)) return { copiedFiles, kustomizeFolders: [inUnit(overlay)] };
    const objects = files
      .filter((file) => MANIFEST_NAME.test(file.path) && !isKustomized(file.path))
      .flatMap((file) => {
        const location = join(folder, file.path);
        // Only what is applied must suit kustomize.
        const documents = documentsOf(file.content, location, path, Buffer.from(file.content).includes('apiVersion'));
        // A values file or a linter's settings is copied, but not applied.
        if (documents.length > 0 && !documents.some(({ value }) => looksLikeObject(value))) return [];
        return objectsIn(documents, (line) => ({ path, file: location, line })).map((object) => ({
          ...object,
          copiedFile: inUnit(file.path),
        }));
      });
    const missed = leftOut
      .filter((entry) => !isKustomized(entry.path) && seemsToHoldObjects(join(folder, entry.path)))
      .map(({ path: inner, cause, fix, isEncrypted }) => {
        const file = join(folder, inner);
        const message = `The objects in ${file} are not applied, because ${cause}.`;
        return { isEncrypted, finding: warning('private-file', { origin: { path, file } }, message, fix) };
      });
    if (objects.length === 0 && kustomized.length === 0) {
      if (missed.length > 0)
        throw new KeelsonError(missed.map(({ finding }): Finding => ({ ...finding, severity: 'error' })));
      refuse('invalid-object', { origin: this.origin }, `${folder} contains no Kubernetes object.`, 'Check the path.');
    }
    return {
      objects,
      findings: missed.filter(({ isEncrypted }) => !isEncrypted).map(({ finding }) => finding),
      copiedFiles,
      kustomizeFolders: kustomized.filter((inner) => !isKustomized(inner)).map(inUnit),
    };
  }

  private read(): Contribution {
    const { yaml = '', file, folder } = this.props;
    const { path } = this.node;
    if (folder !== undefined) return this.fromFolder(folder);
    if (file !== undefined) {
      requirePath(file, 'file', this.origin);
      requirePublic(file, this);
      const content = readBytes(file, path);
      // Flux's image automation finds its places by these comments.
      const isCopied = Buffer.from(content).includes(IMAGE_MARKER);
      const objects = objectsIn(documentsOf(content, file, path, isCopied), (line) => ({ path, file, line }));
      if (!isCopied) return { objects };
      const copiedFile = posix.join(toDnsLabel(this.node.id), basename(file));
      return {
        objects: objects.map((object) => ({ ...object, copiedFile })),
        copiedFiles: [{ path: copiedFile, content }],
      };
    }
    const originAt = (line: number): PlannedObject['origin'] => this.origin.at(`${path} (line ${line} of the text)`);
    const message = 'This text has a marker for image automation. It is a comment, and does not reach the tree.';
    const findings = yaml.includes(IMAGE_MARKER)
      ? [warning('image-automation', { origin: this.origin }, message, MARKER_FIX)]
      : [];
    return { objects: objectsIn(readManifestYaml(yaml, originAt), originAt), findings };
  }

  /** @internal */
  _contribute(): Contribution {
    const content = this.read();
    const { namespace } = this.unit;
    const inNamespace = (object: PlannedObject): PlannedObject => {
      const { metadata } = object.manifest;
      if (metadata.namespace !== undefined) return { ...object, namesNamespace: true };
      if (namespace === undefined) return object;
      return { ...object, manifest: { ...object.manifest, metadata: { ...metadata, namespace } } };
    };
    return { ...content, objects: content.objects?.map(inNamespace) };
  }
}
