import type { PlannedObject } from '../../model/cluster/spec';
import { gather } from '../../model/collections';
import { type Finding, folderOfOrigin, linked, warning, withCause } from '../../model/findings/finding';
import { isRecord, listAt, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { isDummy } from '../../model/secrets/dummies';
import { clearSecrets } from '../../model/secrets/values';
import { podSpecOf } from '../order/pod-needs';
import { listText } from '../schemas/wording';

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
  const names = gather(variables, (variable) => {
    const [name = '', value = ''] = [textAt(variable, 'name'), textAt(variable, 'value')];
    return /^[A-Z][A-Z\d_]*$/.test(name) &&
      !NO_SECRET.test(name) &&
      !value.includes('\n') &&
      clearSecrets({ [name]: value }).some((one) => !isDummy(one, {}))
      ? [name]
      : [];
  });
  if (names.length === 0) return [];
  const message = `${describeObject(manifest)} seems to have a password or token in ${listText([...new Set(names)])}. Anyone who can read the repository can read it.`;
  const fix = `Move it into an encrypted Secret, and name that in "secretKeyRef". If it was ever pushed, rotate it.\nIf it is no secret, suppress "literal-password" with that reason.`;
  // A client and its server have the same password.
  const finding = withCause(warning('literal-password', object, message, fix), folderOfOrigin(object.origin));
  return [linked(finding, 'variable', names[0])];
}
