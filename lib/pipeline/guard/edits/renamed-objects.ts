import { error, type Finding, lowered, warning } from '../../../model/findings/finding';
import { at, isRecord, type Manifest } from '../../../model/kubernetes/manifest';
import { describeObject } from '../../../model/kubernetes/ref';
import { aboutField } from '../../charts/objects';
import { nodePortsOf } from '../../rules/node-ports';
import { PUSH_AND_WAIT } from '../change';
import { fateOf, isSameRelease } from '../needed/supplies';
import { applierOf } from '../repository-units';
import { type Edits, marksOf, onlyIn, type Placed } from './edits';

// A new object that takes over from an old one something that is bound to the old one.

/** Another unit goes on to delete the old object, and a retry then succeeds. A renamed release is uninstalled first. */
function goesInTime(old: Placed, fresh: Placed): boolean {
  if (applierOf(old.release, old.unit.name) !== applierOf(fresh.release, fresh.unit.name)) return true;
  if (old.release?.installation && fresh.release) return !isSameRelease(old.release, fresh.release);
  const { isPrunedFirst = false, wave = 0 } = marksOf(old) ?? {};
  return isPrunedFirst && wave <= (marksOf(fresh)?.wave ?? 0);
}

function takenNodePorts({ pair, was, now }: Edits): Finding[] {
  const held = onlyIn(was, now, 'Service').flatMap((old) => nodePortsOf(old.object).map(({ port }) => ({ old, port })));
  return (held.length > 0 ? onlyIn(now, was, 'Service') : []).flatMap((fresh) =>
    nodePortsOf(fresh.object).flatMap(({ port, keys }) => {
      const old = held.find((one) => one.port === port)?.old;
      if (!old) return [];
      const { type } = fateOf(old, pair);
      if (type === 'deleted' && goesInTime(old, fresh)) return [];
      const cause = type === 'deleted' ? 'is deleted only after the new one has been applied' : 'stays on the cluster';
      const message = `${describeObject(fresh.object.manifest)} asks for the node port ${port} of ${describeObject(old.object.manifest)}, which ${cause}. The API server refuses that.`;
      const fix = `Remove the old Service first. ${PUSH_AND_WAIT} Then add the new one.`;
      const finding = error('node-port', aboutField(fresh.object, keys), message, fix);
      return type === 'deleted' ? finding : lowered(finding, 'somebody may delete the old Service by hand');
    }),
  );
}

function ciphertextsOf({ spec }: Manifest): unknown[] {
  const entries = at(spec, 'encryptedData');
  return isRecord(entries) ? Object.values(entries) : [];
}

/** What kubeseal has mixed into the ciphertext. */
function sealOf({ metadata: { namespace = '', name, annotations = {} }, spec }: Manifest): string {
  const isWide = (scope: string): boolean =>
    [annotations, at(spec, 'template', 'metadata', 'annotations')].some(
      (one) => at(one, `sealedsecrets.bitnami.com/${scope}-wide`) === 'true',
    );
  return isWide('cluster') ? '' : isWide('namespace') ? namespace : `${namespace}/${name}`;
}

/** Only a warning, because the old name may have been the wrong one. */
function movedSeals({ was, now }: Edits): Finding[] {
  const earlier = [...was.values()].flatMap(({ object: { manifest } }) =>
    manifest.kind === 'SealedSecret' ? manifest : [],
  );
  return onlyIn(now, was, 'SealedSecret').flatMap(({ object }) => {
    const own = ciphertextsOf(object.manifest);
    const sources = earlier.filter((old) => ciphertextsOf(old).some((text) => own.includes(text)));
    const [old] = sources;
    if (!old || sources.some((one) => sealOf(one) === sealOf(object.manifest))) return [];
    const message = `${describeObject(object.manifest)} has the ciphertext of ${describeObject(old)}. The controller opens it only under the name and namespace for which it was sealed.`;
    return warning('no-decryption', object, message, 'Seal the Secret again with kubeseal.');
  });
}

export const renamedObjects = (edits: Edits): Finding[] => [...takenNodePorts(edits), ...movedSeals(edits)];
