import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { EngineImporter, ImportedRelease, Move } from '../../engines/importer';
import { Texts } from '../../io/source/texts';
import type { PlannedObject } from '../../model/cluster/spec';
import type { RepositoryUnit } from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import { unlessEmpty } from '../../model/formats/stored';
import { mapSourceAddresses } from '../../model/git/addresses';
import { IMAGE_MARKER } from '../../model/kubernetes/annotations';
import { at, listAt, type Manifest, omit, textAt, type Values } from '../../model/kubernetes/manifest';
import { toDnsLabel } from '../../model/text/names';
import { toYaml, toYamlDocuments } from '../../model/text/yaml-text';
import { isKustomizationFile } from '../../repository/mentions';
import { commentsIn } from './comments';
import { ImportedFiles, YAML_FOLDER } from './files';
import { definedPart, type Part } from './program';

// What one unit of the old repository holds, as parts of a new unit.

/** Larger objects are hardly written by hand. */
const [MAX_OBJECT_LENGTH, MAX_OBJECTS_IN_FILE] = [12_000, 25];

export interface ContentContext {
  readonly cluster: string;
  readonly importer: EngineImporter;
  readonly files: ImportedFiles;
  readonly texts: Texts;
  readonly move: Move;
  readonly keepsYaml: boolean;
}

const isGenerated = ({ copiedFile = '' }: PlannedObject): boolean => isKustomizationFile(copiedFile);
const asWritten = ({ unsubstituted, manifest }: PlannedObject): Manifest => unsubstituted ?? manifest;

/** Why only kustomize can go on making the objects of a unit. It continues "because". */
export function whyKustomized(
  { objects, paths, unread, releases, sync }: RepositoryUnit,
  texts: Texts,
): string | undefined {
  if (
    objects.some(
      (object) =>
        isGenerated(object) &&
        (/-[245-9bcdfghkmt]{10}$/.test(object.manifest.metadata.name) || object.manifest.kind === 'Secret'),
    )
  )
    return 'kustomize generates some of its objects';
  if (paths?.files.some((file) => texts.all.get(file)?.includes(IMAGE_MARKER)))
    return 'it has markers for image automation';
  const inKustomization = releases.some(
    ({ installation, origin }) => !installation && isKustomizationFile(origin.file ?? ''),
  );
  return (inKustomization && sync) || unread.length > 0
    ? 'its kustomization takes something from elsewhere'
    : undefined;
}

export class UnitContent {
  private readonly ids = new Set<string>();

  /** `namespace` is the new unit's. */
  constructor(
    private readonly unit: RepositoryUnit,
    private readonly name: string,
    private readonly namespace: string | undefined,
    private readonly context: ContentContext,
  ) {}

  private idOf(...candidates: string[]): string {
    const all = candidates.map((text) => toDnsLabel(text.replace(/\.(ya?ml|json)$/, ''), 50));
    let id = all.find((one) => !this.ids.has(one));
    for (let number = 2; id === undefined || this.ids.has(id); number++) id = `${all[0] ?? ''}-${number}`;
    this.ids.add(id);
    return id;
  }

  /** A kustomization of Keelson's own around copies of the old files. */
  private overlay(id: string, fields: Values): Part {
    const { files, cluster } = this.context;
    const from = (paths: unknown): string[] | undefined =>
      (paths as string[] | undefined)?.map((path) => `../../../${path}`);
    const kustomization = {
      apiVersion: 'kustomize.config.k8s.io/v1beta1',
      kind: 'Kustomization',
      ...fields,
      resources: from(fields.resources),
      components: from(fields.components),
    };
    return {
      type: 'Manifests',
      id,
      props: {
        folder: posix.dirname(files.write(this.name, cluster, `${id}/kustomization.yaml`, toYaml(kustomization))),
      },
    };
  }

  /**
   * The old folder, with all that it refers to, but without `syncs` and those of `objects` that must change.
   * Undefined if no kustomization can stand for the sync.
   */
  kustomized(syncs: readonly PlannedObject[], objects: readonly PlannedObject[]): Part[] | undefined {
    const [{ sync, paths, releases }, { importer, files, move }] = [this.unit, this.context];
    const [folder, another] = paths?.folders ?? [];
    const settings =
      folder !== undefined && another === undefined ? (sync ? importer.settingsOf(sync, folder) : {}) : undefined;
    // A chart in the repository would have to be where the folder's objects say.
    if (!paths?.resources[0] || !settings || releases.some(({ local, installation }) => local && installation))
      return undefined;
    const changing = objects.filter(({ manifest }) => !isDeepStrictEqual(importer.moved(manifest, move), manifest));
    // Other objects name it by the hash of its old content.
    if (changing.some(isGenerated)) return undefined;
    for (const file of paths.files) files.copy(file, move.relocate);
    const [only, more] = paths.resources;

    const removals = [...syncs, ...changing].map(
      ({
        manifest: {
          apiVersion,
          kind,
          metadata: { name, namespace },
        },
      }) => ({
        target: {
          group: apiVersion.split('/')[0],
          kind,
          name,
          namespace: settings.namespace === undefined ? namespace : undefined,
        },
        patch: toYaml({ $patch: 'delete', apiVersion, kind, metadata: { name } }),
      }),
    );
    const fields = { ...settings, patches: unlessEmpty([...listAt(settings, 'patches'), ...removals]) };
    const isPlain = more === undefined && only === folder && Object.keys(definedPart(fields)).length === 0;
    const id = this.idOf('files');
    return [
      isPlain
        ? { type: 'Manifests', id, props: { folder: posix.join(YAML_FOLDER, folder) } }
        : this.overlay(id, { ...fields, resources: paths.resources }),
      ...this.parts(changing, [], true),
    ];
  }

  /** A file stays encrypted byte for byte, so kustomize gives its objects what the old kustomizations gave them. */
  private encrypted(file: string, objects: readonly Manifest[]): Part {
    const { files, texts, cluster } = this.context;
    const [first, own] = [objects[0]?.metadata, at(texts.documentsIn(file)[0], 'metadata')];
    const added = (field: 'labels' | 'annotations'): Values | undefined => {
      const entries = Object.entries(first?.[field] ?? {}).filter(([key, value]) => at(own, field, key) !== value);
      return entries.length > 0 ? Object.fromEntries(entries) : undefined;
    };
    const namespace = first?.namespace === (at(own, 'namespace') ?? this.namespace) ? undefined : first?.namespace;
    const [labels, commonAnnotations, id] = [
      added('labels'),
      added('annotations'),
      this.idOf(first?.name ?? '', `${first?.namespace ?? ''}-${first?.name ?? ''}`),
    ];
    if (!namespace && !labels && !commonAnnotations)
      return {
        type: 'Manifests',
        id,
        props: {
          folder: posix.dirname(files.write(this.name, cluster, `${id}/${posix.basename(file)}`, files.bytesOf(file))),
        },
      };
    files.copy(file);
    return this.overlay(id, { namespace, labels: labels && [{ pairs: labels }], commonAnnotations, resources: [file] });
  }

  private inFile(file: string, objects: readonly Manifest[]): Part {
    const { files, texts, cluster } = this.context;
    const bare = (manifest: unknown): unknown =>
      at(manifest, 'metadata', 'namespace') === this.namespace ? omit(manifest, 'metadata.namespace') : manifest;
    const documents = texts.documentsIn(file).filter(Boolean).map(bare);
    const isSame =
      documents.length === objects.length &&
      objects.every((object) => documents.some((document) => isDeepStrictEqual(document, bare(object))));
    const id = this.idOf(
      isKustomizationFile(file) || file === '' ? (objects[0]?.metadata.name ?? '') : posix.basename(file),
      file.split('/').slice(-2).join('-'),
    );
    return {
      type: 'Manifests',
      id,
      props: {
        file: isSame ? files.copy(file) : files.write(this.name, cluster, `${id}.yaml`, toYamlDocuments(objects)),
      },
    };
  }

  private release({ id, props, valuesAt }: ImportedRelease): Part {
    const { files, texts, move, importer } = this.context;
    const path = textAt(props.chart, 'path');
    const textOf = (file: string): string =>
      texts.all.get(file) ?? [...texts.all].find(([known]) => texts.repository.display(known) === file)?.[1] ?? '';
    const comments = new Map(
      valuesAt.flatMap(({ file, object, keys }) => [...commentsIn(textOf(file), object, keys, ['values'])]),
    );
    const inRelease = importer.moved(
      {
        apiVersion: 'helm.toolkit.fluxcd.io/v2',
        kind: 'HelmRelease',
        metadata: { name: id },
        spec: { values: props.values },
      },
      move,
    );
    const [own, values] = [
      this.idOf(id, `${props.namespace}-${id}`),
      props.values && mapSourceAddresses(at(inRelease, 'spec', 'values'), move.relocate),
    ];
    const chart = path === undefined ? props.chart : { path: files.copyFolder(path) };
    const { template, sourceTemplate } = props;
    const ordered = {
      chart,
      releaseName: own === id ? undefined : id,
      namespace: props.namespace === this.namespace ? undefined : props.namespace,
      values,
      template,
      sourceTemplate,
    };
    return { type: 'HelmRelease', id: own, props: definedPart(ordered), comments };
  }

  /** `objects` are those that no unit stands for. With `asFiles`, none becomes code. */
  parts(objects: readonly PlannedObject[], releases: readonly ImportedRelease[], asFiles: boolean): Part[] {
    const { importer, move, texts, keepsYaml } = this.context;
    const replaced = new Set(releases.flatMap(({ replaces }) => replaces));
    const rest = objects
      .filter((object) => !replaced.has(object))
      .map((object) => ({ object, file: object.copiedFile ?? '', manifest: importer.moved(asWritten(object), move) }));
    const parts = releases.map((release) => this.release(release));
    const [encrypted, plain] = [
      rest.filter(({ manifest }) => manifest.sops),
      rest.filter(({ manifest }) => !manifest.sops),
    ];
    for (const group of groupBy(
      encrypted,
      ({ file, manifest }) => `${file} ${manifest.metadata.namespace ?? ''}`,
    ).values())
      parts.push(
        this.encrypted(
          group[0].file,
          group.map(({ manifest }) => manifest),
        ),
      );
    for (const [file, group] of groupBy(plain, (one) => one.file)) {
      // cdk8s would drop a null, and Renovate finds the versions in an engine's objects only as YAML.
      const staysYaml = ({ object, manifest }: (typeof group)[number]): boolean => {
        const text = JSON.stringify(manifest);
        return (
          asFiles ||
          keepsYaml ||
          object.engineObject !== undefined ||
          group.length > MAX_OBJECTS_IN_FILE ||
          text.length > MAX_OBJECT_LENGTH ||
          /[:,[]null[,}\]]/.test(text) ||
          manifest.kind === 'CustomResourceDefinition'
        );
      };
      const files = group.filter(staysYaml).map(({ manifest }) => manifest);
      if (files.length > 0) parts.push(this.inFile(file, files));
      for (const { manifest } of group.filter((one) => !staysYaml(one))) {
        const {
          kind,
          metadata: { name, namespace = '' },
        } = manifest;
        const props = namespace === this.namespace ? omit(manifest, 'metadata.namespace') : manifest;
        parts.push({
          type: 'ApiObject',
          id: this.idOf(`${name}-${kind}`, `${namespace}-${name}-${kind}`),
          props,
          comments: commentsIn(texts.all.get(file) ?? '', manifest),
        });
      }
    }
    return parts;
  }
}
