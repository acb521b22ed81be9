import type { AppliedObject } from '../../model/cluster/applied';
import type { Code } from '../../model/findings/codes';
import { error, type Finding, lowered, type Unchecked } from '../../model/findings/finding';
import { listAt, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { quotable } from '../../model/secrets/hide';
import { likelySecrets } from '../../model/secrets/values';
import { aboutField } from '../charts/objects';
import { podSpecPathOf } from '../order/pod-needs';
import type { Keys } from './unknown-values';

// Turns the answer of an API server into a finding.

const MAX_MESSAGE = 600;

/** The server has only words for these. The first that matches counts, and a new wording only costs the exact code. */
const KINDS: readonly (readonly [pattern: RegExp, code: Code, fix: string])[] = [
  [/ValidatingAdmissionPolicy|admission webhook/, 'admission-policy', 'Change the object, or the policy.'],
  [
    /violates PodSecurity/,
    'pod-security',
    'Change the pod, or lower the label pod-security.kubernetes.io/enforce of the namespace.',
  ],
  [/(exceeded|failed) quota/, 'quota', 'Change the requests and limits, or raise the ResourceQuota.'],
  [
    /(maximum|minimum) \S+ usage per|limit to request ratio/,
    'limit-range',
    'Change the requests and limits, or the LimitRange.',
  ],
  [/nodePort|NodePort: /, 'node-port', 'Choose a free port between 30000 and 32767, or let Kubernetes choose.'],
  [
    /immutable|updates to .* are forbidden|(may |can ?)not (be )?(change|update|set after)|can not be less than|can be resized|pod updates may not/,
    'immutable-field',
    'Undo the change, or give the object a new name so that the engine replaces it.',
  ],
  [/field not declared|unknown field/, 'unknown-field', 'Correct the name of the field, or take it out.'],
  [/ is invalid: |typed patch object|cannot be handled as/, 'invalid-field', 'Correct the field.'],
];

/** From `spec.ports[0].name`. A list may also be indexed by a key, as in `[name="a"]`, where the path then ends. */
function keysOf(field: string): Keys {
  const steps = [...field.replace(/\[\w+=.*/, '').matchAll(/\[([^\]]*)\]|[^.[]+/g)].map(
    ([whole, inner = whole]) => inner,
  );
  return steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step));
}

function fieldsIn(status: unknown): Keys[] {
  const causes = listAt(status, 'details', 'causes').flatMap((cause) => textAt(cause, 'field') ?? []);
  const inWords = textAt(status, 'message')?.match(/(?<=\s)\.\w\S*(?=: )/g) ?? [];
  return [...causes, ...inWords].filter((field) => field !== '' && field !== '<nil>').map(keysOf);
}

/** For an object inside a chart, it names the release. */
export type ChartFinding = Finding & { readonly release?: { readonly name: string; readonly namespace: string } };

export function about({ object: { source } }: AppliedObject, finding: Finding): ChartFinding {
  return source ? { ...finding, release: { name: source.release.name, namespace: source.release.namespace } } : finding;
}

export interface Refusal {
  readonly applied: AppliedObject;
  /** The Status that the server has sent. */
  readonly status: unknown;
  readonly unknown: readonly Keys[];
  /** Set if it refused what the object's controller would create: the kind of that. */
  readonly madeKind?: string;
}

const overlaps = (a: Keys, b: Keys): boolean => a.slice(0, b.length).every((key, index) => key === b[index]);

/** A refusal that may be due to a stand-in says nothing about the object. */
export function judgeRefusal({ applied, status, unknown, madeKind }: Refusal): ChartFinding | Unchecked {
  const { manifest, object, unit } = applied;
  const [what, said] = [describeObject(manifest), textAt(status, 'message') ?? 'It gave no reason'];
  const above = madeKind === 'Pod' ? (podSpecPathOf(manifest)?.slice(0, -1) ?? []) : [];
  const fields = fieldsIn(status).map((keys) => [...above, ...keys]);
  const [, code = 'server-refuses', fix = 'Change the object as the message says.'] =
    KINDS.find(([pattern]) => pattern.test(said)) ?? [];
  const isUnknown = (field: Keys): boolean =>
    unknown.some((keys) => (code === 'invalid-field' ? overlaps(keys, field) : keys.join() === field.join()));
  // For a value of the wrong type, the server names the field as Go does, without indexes.
  const undecoded = /struct field \S*\.(\w+) of type/.exec(said)?.[1];
  const isStandIn = fields.length > 0 ? fields.every(isUnknown) : unknown.some((keys) => keys.at(-1) === undecoded);
  if (isStandIn && code !== 'immutable-field') return { what, why: 'it has a value that only the cluster knows' };
  const reason = quotable(
    said
      .replace(/^\S+ "[^"]*" is (invalid|forbidden): |^failed to create typed patch object \(.*?\): /, '')
      // The server prints the whole value of a field, as Go or as JSON.
      .replace(/Invalid value: ([\w.*[\]]*[[{].*?[\]}]|null)(?=: [a-z`])/g, 'Invalid value')
      .replace(/\n[^]*/, ''),
    likelySecrets(manifest),
  );
  const shown = reason.length > MAX_MESSAGE ? `${reason.slice(0, MAX_MESSAGE)}…` : reason;
  const message = `The API server refuses ${madeKind === undefined ? '' : `a ${madeKind} of `}${what}: ${shown.replace(/\.$/, '')}.`;
  const field = fields.find((one) => !isUnknown(one)) ?? fields[0];
  const finding = error(
    code,
    field && madeKind !== 'PersistentVolumeClaim' ? aboutField(object, field) : object,
    message,
    fix,
  );
  const mayBeStandIn =
    fields.length === 0 && unknown.length > 0 && ['invalid-field', 'admission-policy', 'server-refuses'].includes(code);
  const doubt = unit.doubt ?? (mayBeStandIn ? 'the object has a value that only the cluster knows' : undefined);
  return about(applied, doubt === undefined ? finding : lowered(finding, doubt));
}
