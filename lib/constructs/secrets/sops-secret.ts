import { existsSync } from 'node:fs';
import { basename, extname } from 'node:path';
import type { Construct } from 'constructs';
import type { PlannedObject } from '../../model/cluster/spec';
import type { Code } from '../../model/findings/codes';
import { refuse } from '../../model/findings/finding';
import { at, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import {
  formatOf,
  isEncryptedName,
  isEncryptedValue,
  isOperatorSecret,
  operatorName,
  plainName,
  readCiphertext,
  SOURCE_ANNOTATION,
  type Ciphertext,
} from '../../model/secrets/ciphertext';
import { shortHash, toDnsLabel } from '../../model/text/names';
import type { ValuesReference } from '../core/helm-release';
import { objectsIn, readBytes, requirePath, requirePublic } from '../core/manifest-files';
import { refuseProps, shape } from '../core/props';
import { dnsName, optional, secretKey, text } from '../core/rules';
import { UnitPart, type Contribution } from '../core/unit-part';
import { operators } from './operator';

/** The props of `SopsSecret`. */
export interface SopsSecretProps {
  /** The encrypted file. A relative path starts at the project's folder. */
  readonly file: string;
  /**
   * For a file that is no Kubernetes Secret, such as Helm values: the name of the Secret that holds it. Flux only.
   * @default the id
   */
  readonly name?: string;
  /**
   * For such a file: its key in that Secret.
   * @default the file's name without ".enc"
   */
  readonly key?: string;
}

const PROPS = shape<SopsSecretProps>({ file: text, name: optional(dnsName), key: optional(secretKey) });
/** Has Flux upgrade a release as soon as the Secret with its values changes. */
const WATCHED = { 'reconcile.fluxcd.io/watch': 'Enabled' };

interface EncryptedFile extends Ciphertext {
  readonly file: string;
  readonly bytes: Uint8Array;
}

/** A file encrypted with SOPS, which reaches Git byte for byte and becomes a Secret in the cluster. Synth needs no key. */
export class SopsSecret extends UnitPart {
  /** The name of the Secret; of the first, if the file holds several. */
  readonly name: string;
  /** Absent if neither the file nor the unit names one. */
  readonly namespace?: string;
  private readonly source: EncryptedFile;
  private readonly holdsObjects: boolean;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: SopsSecretProps,
  ) {
    super(scope, id, PROPS, props);
    this.source = this.read(props.file);
    const [first] = this.source.documents;
    const kind = at(first, 'apiVersion') === undefined ? undefined : textAt(first, 'kind');
    if (isEncryptedValue(kind) && (at(first, 'data') ?? at(first, 'stringData'))) {
      const message = 'The kind and name of this Secret are encrypted too, so no engine can apply it.';
      this.refuse('invalid-object', message, 'Run "keelson secrets encrypt".');
    }
    this.holdsObjects = kind === 'Secret' || kind === 'SopsSecret';
    if (this.holdsObjects && (props.name ?? props.key) !== undefined) {
      refuseProps(this.origin, `${props.file} names its Secret and keys itself.`, 'Leave "name" and "key" out.');
    }
    this.name = (this.holdsObjects ? textAt(first, 'metadata', 'name') : props.name) ?? toDnsLabel(id);
    this.namespace = this.unit.namespace ?? textAt(first, 'metadata', 'namespace');
    const { cluster } = this.unit;
    cluster._onComplete(() => this.usesOperator() && cluster._ageKeyPlan && operators.of(cluster));
  }

  /** For the `valuesFrom` of a HelmRelease in the same namespace. */
  get valuesReference(): ValuesReference {
    return { kind: 'Secret', name: this.name, key: this.holdsObjects ? undefined : this.key() };
  }

  /** @internal */
  get _document(): unknown {
    return this.source.documents[0];
  }

  private refuse(code: Code, message: string, fix: string): never {
    return refuse(code, { origin: { path: this.node.path, file: this.props.file } }, message, fix);
  }

  private read(file: string): EncryptedFile {
    const isUnencrypted = isEncryptedName(file) && existsSync(plainName(file));
    requirePath(file, 'file', this.origin, isUnencrypted ? 'Run "keelson secrets encrypt".' : undefined);
    const bytes = readBytes(file, this.node.path);
    const ciphertext = readCiphertext(bytes, { path: this.node.path, file });
    if (!ciphertext) {
      const fix = 'Run "keelson secrets encrypt", and pass the file with ".enc" in its name.';
      this.refuse('not-encrypted', `${file} is not encrypted with SOPS.`, fix);
    }
    requirePublic(file, this);
    return { ...ciphertext, file, bytes };
  }

  private usesOperator(): boolean {
    const { _engine: engine } = this.unit.cluster;
    return engine !== undefined && (!engine.decryptsSops || at(this.source.documents[0], 'kind') === 'SopsSecret');
  }

  private key(): string {
    const { file, key = plainName(basename(file)).replace(/[^-\w.]+/g, '-') } = this.props;
    if (formatOf(key) === formatOf(file)) return key;
    const cause = `Flux reads the format from the key, and "${key}" does not fit ${file}.`;
    return refuseProps(this.origin, cause, "Give the key the file's extension.");
  }

  private operatorForm(): EncryptedFile {
    const { source, unit } = this;
    if (at(source.documents[0], 'kind') === 'SopsSecret') return source;
    const file = operatorName(plainName(source.file));
    if (formatOf(file) !== 'yaml' || !isEncryptedName(source.file)) {
      const message = 'On this engine the file must be YAML that "keelson secrets" looks after.';
      this.refuse('unsupported', message, 'Name it like db.enc.yaml.');
    }
    if (!existsSync(file)) {
      const fix = `Run "keelson secrets add-cluster ${unit.cluster.name} --operator", then "keelson secrets encrypt".`;
      const message = `This engine decrypts with the sops-secrets-operator, whose form of the file, ${file}, is missing.`;
      this.refuse('stale-operator-form', message, fix);
    }
    const form = this.read(file);
    if (textAt(form.documents[0], 'metadata', 'annotations', SOURCE_ANNOTATION) === shortHash(source.mac)) return form;
    const message = `${file} was made from another version of this file.`;
    return this.refuse('stale-operator-form', message, 'Run "keelson secrets encrypt".');
  }

  private inNamespace(object: PlannedObject): PlannedObject {
    const { manifest } = object;
    const namespace = manifest.metadata.namespace ?? this.requireNamespace();
    if (namespace !== (this.unit.namespace ?? namespace)) {
      const message = `${describeObject(manifest)} says namespace "${namespace}", but is used in "${this.unit.namespace ?? ''}".`;
      const fix = 'Change or remove it with "keelson secrets edit". An edit by hand would break the integrity check.';
      this.refuse('wrong-namespace', message, fix);
    }
    if (manifest.kind !== 'Secret' && !isOperatorSecret(manifest)) {
      this.refuse('invalid-object', `${describeObject(manifest)} is in a file of Secrets.`, 'Move it out.');
    }
    return { ...object, manifest: { ...manifest, metadata: { ...manifest.metadata, namespace } } };
  }

  private wholeFile(path: string): Contribution {
    if (this.usesOperator()) {
      const message = 'This engine can decrypt Kubernetes Secrets, but no other file.';
      this.refuse('unsupported', message, 'Put the content into the "stringData" of a Secret.');
    }
    const { file, bytes, text: normalised } = this.source;
    // Flux would take a checkout's CRLF for part of each value of a dotenv or INI file.
    const content = formatOf(file) === 'yaml' ? bytes : Buffer.from(normalised);
    const metadata = { name: this.name, namespace: this.requireNamespace(), labels: WATCHED };
    const data = { [this.key()]: Buffer.from(content).toString('base64') };
    const manifest = { apiVersion: 'v1', kind: 'Secret', metadata, type: 'Opaque', data };
    return {
      objects: [{ manifest, origin: this.origin, copiedFile: path, generatedKey: this.key() }],
      copiedFiles: [{ path, content }],
    };
  }

  /** @internal */
  _contribute(): Contribution {
    const { file } = this.source;
    const path = `${toDnsLabel(this.node.id)}.enc${formatOf(file) === 'binary' ? '' : extname(file)}`;
    if (!this.holdsObjects) return this.wholeFile(path);
    // Without a key, the checks say that first.
    const { documents, bytes } =
      this.usesOperator() && this.unit.cluster._ageKeyPlan ? this.operatorForm() : this.source;
    const objects = objectsIn(
      documents.map((value) => ({ value, line: 1 })),
      () => this.origin,
    );
    return {
      objects: objects.map((object) => ({ ...this.inNamespace(object), copiedFile: path })),
      copiedFiles: [{ path, content: bytes }],
    };
  }
}
