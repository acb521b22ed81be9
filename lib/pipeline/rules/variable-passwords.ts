import type { PlannedObject } from '../../model/cluster/spec';
import { gather } from '../../model/collections';
import { type Finding, folderOfOrigin, linked, withCause } from '../../model/findings/finding';
import { isRecord, listAt, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { isDummy } from '../../model/secrets/dummies';
import { clearSecrets } from '../../model/secrets/values';
import { podSpecOf } from '../order/pod-needs';
import { passwordFinding } from './password-finding';

/** A count, or a key that every browser gets. */
const NO_SECRET = /TOKENS|PUBLIC|ANON/;

/** In the environment of a container, or in a ConfigMap that serves as one. */
export function passwordsInVariables(object: PlannedObject): Finding[] {
  const { manifest, source } = object;
  if (source) return [];
  const pod = podSpecOf(manifest);
  const data = manifest.kind === 'ConfigMap' && isRecord(manifest.data) ? Object.entries(manifest.data) : [];
  const variables = [
    ...gather([...listAt(pod, 'containers'), ...listAt(pod, 'initContainers')], (one) => listAt(one, 'env')),
    ...data.map(([name, value]) => ({ name, value })),
  ];
  const found = gather(variables, (variable) => {
    const [name = '', value = ''] = [textAt(variable, 'name'), textAt(variable, 'value')];
    const mayBeSecret = /^[A-Z][A-Z\d_]*$/.test(name) && !NO_SECRET.test(name) && !value.includes('\n');
    return mayBeSecret ? clearSecrets({ [name]: value }).filter((one) => !isDummy(one, {})) : [];
  });
  if (found.length === 0) return [];
  const places = found.map(({ keys }) => keys.join());
  const advice = 'Move it into an encrypted Secret, and name that in "secretKeyRef".';
  // A client and its server have the same password.
  const withCopies = (finding: Finding): Finding =>
    linked(withCause(finding, folderOfOrigin(object.origin)), 'variable', places[0]);
  return [passwordFinding(object, { holder: describeObject(manifest), places, found, advice, withCopies })];
}
