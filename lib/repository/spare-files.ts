import { posix } from 'node:path';
import type { Texts } from '../io/source/texts';
import { objectsOf } from '../model/cluster/queries';
import type { RepositoryUnit } from '../model/cluster/stages';
import { at, type Manifest, omit, textAt } from '../model/kubernetes/manifest';
import { isWithin } from '../model/text/paths';
import { secretsMadeFrom } from '../pipeline/order/secret-sources';
import { isMost } from './coverage';

// The files that a kustomization can leave out without harm.

const RUN_ONCE = /^((?!Cron|Scaled)\w*Job|Pod|Workflow|\w*Restore|Backup)$/;
/** What a Job brings along. */
const ACCESSORY = /^(ServiceAccount|(Cluster)?Role(Binding)?|ConfigMap|Secret|PersistentVolumeClaim)$/;
/** These do nothing until another object names them, unless a label or a claim selects them. */
const PASSIVE = /^((Cluster)?(Role|Issuer|SecretStore)|ExternalSecret|Certificate|PersistentVolume(Claim)?)$/;
const SELECTED = /aggregate-to|claimRef|secret-type/;
/** A reference to a source that is missing has a finding of its own. */
const SOURCE = /^(Git|Helm|OCI)Repository$/;

const isOf = (kinds: RegExp, document: unknown): boolean => kinds.test(textAt(document, 'kind') ?? '');

/** Somebody applies it by hand, when there is a need. */
export const isRunOnce = (documents: readonly unknown[]): boolean =>
  documents.some((one) => isOf(RUN_ONCE, one)) && documents.every((one) => isOf(RUN_ONCE, one) || isOf(ACCESSORY, one));

function isIdle(document: unknown, units: readonly RepositoryUnit[]): boolean {
  if (!isOf(PASSIVE, document) || SELECTED.test(JSON.stringify(document))) return isOf(SOURCE, document);
  const names = [
    ['metadata', 'name'],
    ['spec', 'target', 'name'],
    ['spec', 'secretName'],
  ].flatMap((path) => textAt(document, ...path) ?? []);
  return !objectsOf({ units }).some(({ manifest }) => {
    const text = JSON.stringify(omit(manifest, 'metadata'));
    return names.some((name) => text.includes(`:"${name}"`));
  });
}

/** A generator adds a hash to the name, and an operator makes a Secret from an object of another kind. */
const standsFor = (manifest: Manifest, kind: unknown, name: string): boolean =>
  (manifest.kind === kind && manifest.metadata.name.replace(/-[245-9bcdfghkmt]{10}$/, '') === name) ||
  (kind === 'Secret' && secretsMadeFrom(manifest).some((made) => made.name === name));

/** It is run once, nothing needs its objects, or the cluster gets them from elsewhere. */
export function isSpare(file: string, kustomization: string, units: readonly RepositoryUnit[], texts: Texts): boolean {
  const documents = texts.documentsIn(file);
  if (documents.length === 0) return false;
  if (isRunOnce(documents) || documents.every((one) => isIdle(one, units))) return true;
  const [[own], objects] = [texts.documentsIn(kustomization), objectsOf({ units })];
  const ofFolder = objects
    .filter(({ copiedFile }) => copiedFile !== undefined && isWithin(posix.dirname(kustomization), copiedFile))
    .map(({ manifest }) => manifest.metadata.namespace);
  const isThere = (document: unknown): boolean => {
    const [kind, name = ''] = [at(document, 'kind'), textAt(document, 'metadata', 'name')];
    const given = textAt(own, 'namespace') ?? textAt(document, 'metadata', 'namespace');
    const namespaces = [undefined, ...(given === undefined ? ofFolder : [given])];
    const isBare = kind === 'Namespace' && Object.keys(at(document, 'metadata') ?? {}).length === 1;
    return (
      objects.some(
        ({ manifest }) => standsFor(manifest, kind, name) && namespaces.includes(manifest.metadata.namespace),
      ) ||
      (isBare && units.some(({ policy }) => policy.createsNamespaces.includes(name)))
    );
  };
  return isMost(documents.filter(isThere).length, documents.length);
}
