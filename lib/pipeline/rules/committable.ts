import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { ClusterBase } from '../../model/cluster/spec';
import { gather } from '../../model/collections';
import type { Code } from '../../model/findings/codes';
import { error, type Finding, type Subject } from '../../model/findings/finding';
import { isPlainMap } from '../../model/kubernetes/manifest';

// How CDKTF encodes a value that is not known yet: in a string, a list or a map, and as a number.
const TOKEN_IN_TEXT = /[$#&]\{TfToken\[|-1\.88815\d+e\+289|-8\.10956\d+e\+298/;
const isNumberToken = (value: number): boolean => value < -1e289 && TOKEN_IN_TEXT.test(String(value));
const LONE_SURROGATE = /\p{Surrogate}/u;

// kustomize, Helm and the Helm provider fail on these, or turn them into a space.
const LOST_ON_THE_WAY = /[\x7f-\x9f\ufffe\uffff]/;

/** Each of those faults has one of these characters, and most text has none. */
const SUSPECT = /[{+\x7f-\uffff]/;

type Fault = [code: Code, cause: string, fix: string];

function faultOf(value: unknown): Fault | undefined {
  if ((typeof value === 'string' && TOKEN_IN_TEXT.test(value)) || (typeof value === 'number' && isNumberToken(value))) {
    return ['terraform-token', 'is only known after "cdktf deploy", so it cannot be committed', 'Use a literal value.'];
  }
  if (typeof value === 'string') {
    const lost = LOST_ON_THE_WAY.exec(value)?.[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
    if (lost)
      return [
        'invalid-value',
        `contains the control character U+${lost}, which kustomize and Helm cannot carry`,
        'Put the text in base64, such as in "binaryData".',
      ];
    const cause = 'contains half of a surrogate pair, which UTF-8 cannot express';
    return LONE_SURROGATE.test(value) ? ['invalid-value', cause, 'Cut the text between characters.'] : undefined;
  }
  if (typeof value === 'number') {
    return Number.isFinite(value) ? undefined : ['invalid-value', `is ${value}`, 'Use a finite number.'];
  }
  if (value == null || typeof value === 'boolean') return undefined;
  const type = typeof value === 'object' ? value.constructor.name : typeof value;
  return type === 'SecretValue'
    ? [
        'secret-in-git',
        'is a SecretValue, which only Terraform can read',
        'Put it in a BootstrapSecret, and refer to that Secret.',
      ]
    : ['invalid-value', `is a ${type}`, 'Use text, a number, a boolean, null, a list or a plain object.'];
}

/** The first value that cannot be written to Git as it is, with the keys that lead to it. */
function findFault(value: unknown): { fault: Fault; keys: string[] } | undefined {
  if (typeof value === 'string' && !SUSPECT.test(value)) return undefined;
  if (!Array.isArray(value) && !isPlainMap(value)) {
    const fault = faultOf(value);
    return fault && { fault, keys: [] };
  }
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const found = findFault(value[index]);
      if (found) return { fault: found.fault, keys: [String(index), ...found.keys] };
    }
    return undefined;
  }
  for (const key in value) {
    const found = findFault(key) ?? findFault(value[key]);
    if (found) return { fault: found.fault, keys: [key, ...found.keys] };
  }
  return undefined;
}

function check(value: unknown, subject: Subject): Finding[] {
  const found = findFault(value);
  if (!found) return [];
  const [code, cause, fix] = found.fault;
  return [error(code, subject, `${found.keys.join('.')} ${cause}.`, fix)];
}

export function checkCommittable(cluster: Pick<ClusterBase, 'units'>): Finding[] {
  return [
    ...gather(objectsOf(cluster), (object) => check(object.manifest, object)),
    ...releasesOf(cluster).flatMap((release) => check({ values: release.values }, release)),
  ];
}
