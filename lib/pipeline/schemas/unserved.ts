// Verdicts on an apiVersion and kind for which there is no schema.
import { distance } from 'fastest-levenshtein';
import { BUILTIN_KINDS, KUBERNETES_RELEASE, PINNED_CRDS } from '../../../imports/schemas';
import { groupOf, type Manifest } from '../../model/kubernetes/manifest';
import { isMisspelt } from '../../model/text/misspelt';
import { builtinApis, introducedIn, isStable, REMOVED_KINDS } from './builtin/releases';
import type { SchemaProblem, SchemaVerdict } from './verdict';
import { nearest, shorten } from './wording';

const KINDS = [...BUILTIN_KINDS.keys()].map((key) => {
  const parts = key.split('/');
  const [kind = '', version = '', group = ''] = parts.toReversed();
  return { kind, version, group, apiVersion: parts.slice(0, -1).join('/') };
});

function refusal(code: SchemaProblem['code'], field: string, message: string, fix: string): SchemaVerdict {
  return { source: 'builtin', problems: [{ code, keys: [field], message, fix }], skipped: [] };
}

function unjudged(...skipped: string[]): SchemaVerdict {
  return { source: 'none', problems: [], skipped };
}

/** Where Kubernetes serves a kind: the newest stable version, in `group` if the kind is there. */
function homeOf(kind: string, group: string): (typeof KINDS)[number] | undefined {
  const all = KINDS.filter((known) => known.kind === kind);
  const inGroup = all.filter((known) => known.group === group);
  const homes = inGroup.length > 0 ? inGroup : all;
  return homes.findLast(({ version }) => isStable(version)) ?? homes.at(-1);
}

export function unservedVersion({ apiVersion, kind }: Manifest, served: readonly string[]): SchemaProblem {
  return {
    code: 'unserved-version',
    keys: ['apiVersion'],
    message: `apiVersion ${shorten(apiVersion)} is not served for ${kind}.`,
    fix: served.length > 0 ? `Use ${served.join(' or ')}.` : 'Mark a version of its CRD as served.',
  };
}

/** Undefined unless the cluster's release differs from that of the schemas on this kind. */
export function judgeByRelease({ apiVersion, kind }: Manifest, minor: number): SchemaVerdict | undefined {
  const api = `${apiVersion}/${kind}`;
  if (!BUILTIN_KINDS.has(api))
    return builtinApis(minor).has(api)
      ? unjudged(`Kubernetes 1.${minor} still serves it, but Keelson has no schema for it.`)
      : undefined;
  if (introducedIn(api) <= minor) return undefined;
  const message = `apiVersion ${apiVersion} has ${kind} from Kubernetes 1.${introducedIn(api)} on, and the cluster has 1.${minor}.`;
  return refusal(
    'unserved-version',
    'apiVersion',
    message,
    'Use an earlier version of the kind, or upgrade the cluster first.',
  );
}

/** The groups of the pinned CRDs for a kind. */
const pinnedGroupsOf = (kind: string): string[] =>
  [...PINNED_CRDS.keys()].flatMap((key) => (key.endsWith(`/${kind}`) ? key.slice(0, -kind.length - 1) : []));

/** People mix up two pinned groups that differ only in their first word. */
function areOfOneProject(group: string, other: string): boolean {
  const domainOf = (text: string): string => text.slice(text.indexOf('.') + 1);
  const isPinned = [...PINNED_CRDS.keys()].some((key) => key.startsWith(`${group}/`));
  return isPinned && domainOf(group).includes('.') && domainOf(group) === domainOf(other);
}

/** A group may have more kinds than are pinned, and a CRD any version, but hardly ones that differ by a slip. */
function judgeSpelling(manifest: Manifest, version: string, absent: string): SchemaVerdict | undefined {
  const [{ apiVersion, kind }, group] = [manifest, groupOf(manifest)];
  const meant = [...PINNED_CRDS.keys()]
    .flatMap((key) => (key.startsWith(`${group}/`) ? key.slice(group.length + 1) : []))
    .find((known) => known.toLowerCase() === kind.toLowerCase() || isMisspelt(kind, known));
  if (meant !== undefined) return refusal('unknown-kind', 'kind', absent, `Did you mean ${meant}?`);
  const [, major = '', word = '', minor = ''] = /^(v\d+)([a-z]{3,6})(\d+)$/.exec(version) ?? [];
  const level = ['alpha', 'beta'].find((one) => distance(word, one) === 1);
  if (level === undefined) return undefined;
  const message = `apiVersion ${shorten(apiVersion)} seems to be misspelt.`;
  return refusal('invalid-field', 'apiVersion', message, `Did you mean ${group}/${major}${level}${minor}?`);
}

/** Undefined if it may be a custom kind. */
export function judgeUnlisted(manifest: Manifest): SchemaVerdict | undefined {
  const [apiVersion, kind, group] = [shorten(manifest.apiVersion), shorten(manifest.kind), groupOf(manifest)];
  const version = manifest.apiVersion.slice(manifest.apiVersion.indexOf('/') + 1);
  const siblings = KINDS.filter((known) => known.group === group).map((known) => known.kind);
  const [absent, pinned] = [`apiVersion ${apiVersion} has no kind ${kind}.`, pinnedGroupsOf(kind)];
  // The group of a CRD must have a dot. Any such group may have a Service or an Application of its own.
  if (siblings.length === 0 && group.includes('.')) {
    const meant = pinned.find((other) => areOfOneProject(group, other));
    return meant === undefined
      ? judgeSpelling(manifest, version, absent)
      : refusal('unknown-kind', 'apiVersion', absent, `Use the group ${meant}.`);
  }

  const removed = REMOVED_KINDS.get(kind);
  if (removed?.groups.includes(group))
    return refusal('unserved-version', 'apiVersion', `Kubernetes no longer serves ${kind}.`, removed.fix);
  const home = homeOf(kind, group);
  if (home?.group === group) {
    if (!isStable(home.version) && /^v\d+((alpha|beta)\d+)?$/.test(version))
      return unjudged(`Kubernetes ${KUBERNETES_RELEASE} has no ${apiVersion} ${kind}, but another release may.`);
    return { source: 'builtin', problems: [unservedVersion(manifest, [home.apiVersion])], skipped: [] };
  }
  if (home) return refusal('unknown-kind', 'apiVersion', absent, `Use ${home.apiVersion}.`);
  if (pinned.length > 0) return refusal('unknown-kind', 'apiVersion', absent, `Use the group ${pinned.join(' or ')}.`);
  const guess = nearest(kind, siblings);
  if (guess) return refusal('unknown-kind', 'kind', absent, `Did you mean ${guess}?`);
  // New built-in kinds start as alpha or beta, and an aggregated server may take a group without a dot.
  if (siblings.length === 0 || /^v\d+(alpha|beta)\d+$/.test(version))
    return unjudged(`Kubernetes ${KUBERNETES_RELEASE} has no ${apiVersion} ${kind}, but another release may.`);
  return refusal('unknown-kind', 'kind', absent, 'Give the apiVersion of the CRD that defines this kind.');
}
