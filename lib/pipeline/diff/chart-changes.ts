// What differs between two renders of a release, short enough for a pull request.

import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../model/collections';
import { at, groupOf, listAt, textAt, textsAt, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject, RBAC_API, refKey, refOf } from '../../model/kubernetes/ref';
import { droppedFields } from '../guard/crd-fields';
import { watchedFieldsOf } from '../guard/watched-fields';
import { podSpecOf } from '../order/pod-needs';
import { definedKind } from '../order/provides';
import { compactCrd } from '../schemas/compact-crd';
import { fieldLines, type Change } from './changes';

const [MAX_LINES, MAX_OF_A_KIND] = [8, 6];
/** These change with every version of a chart, and with any other change. */
const NOISE =
  /^. \S*(labels\.(helm\.sh\/chart|chart|version|app\.kubernetes\.io\/version)|annotations\.(\S*(checksum|[-/]hash)\S*|\S*\/version)): /i;
const IMAGE = /^~ \S*[cC]ontainers\[[^\]]*\]\.image: (.*)/;

const some = (names: readonly string[]): string =>
  names.slice(0, 3).join(', ') + (names.length > 3 ? ` and ${names.length - 3} more` : '');

/** A schema has thousands of lines, so only its versions and its fields are compared. */
function crdLines(was: Manifest, now: Manifest): string[] {
  const [old = {}, fresh = {}] = [was, now].map((manifest) => watchedFieldsOf({ manifest }));
  const [added, dropped] = [
    droppedFields(fresh.fields ?? '', old.fields ?? ''),
    droppedFields(old.fields ?? '', fresh.fields ?? ''),
  ];
  const steps = ['versions', 'storedVersion', 'conversion'].filter((name) => old[name] !== fresh[name]);
  const lines = [
    ...steps.map((name) => `~ ${name}: ${old[name] ?? 'none'} -> ${fresh[name] ?? 'none'}`),
    ...(dropped.length > 0 ? [`- ${some(dropped)}`] : []),
    ...(added.length > 0 ? [`+ ${some(added)}`] : []),
  ];
  const isSame = isDeepStrictEqual(compactCrd(was), compactCrd(now));
  return lines.length > 0 || isSame ? lines : ['~ the rules of its schema'];
}

/** What a role allows on each resource. Compared rule by rule, one more rule would shift all that follow. */
function grantsOf(role: Manifest): Map<string, string> {
  const grants = listAt(role, 'rules').flatMap((rule) => {
    const names = textsAt(rule, 'resourceNames').join(' ');
    const resources = textsAt(rule, 'apiGroups').flatMap((group) =>
      textsAt(rule, 'resources').map((name) => `${group || 'core'}/${name}${names && ` (${names})`}`),
    );
    return [...resources, ...textsAt(rule, 'nonResourceURLs')].map((resource) => ({
      resource,
      verbs: textsAt(rule, 'verbs'),
    }));
  });
  const byResource = [...groupBy(grants, ({ resource }) => resource)];
  return new Map(
    byResource.map(([resource, all]) => [resource, [...new Set(all.flatMap(({ verbs }) => verbs))].sort().join(' ')]),
  );
}

/** `selected` are the labels by which an object of the chart finds pods. */
function linesOf(was: Manifest, now: Manifest, selected: readonly string[]): string[] {
  const matters = (line: string): boolean =>
    !NOISE.test(line) || selected.some((label) => line.includes(`template.metadata.labels.${label}: `));
  if (definedKind(now)) return crdLines(was, now);
  if (groupOf(now) !== RBAC_API) return fieldLines(was, now).filter(matters);
  const [old, fresh] = [grantsOf(was), grantsOf(now)];
  const grants = [...new Map([...old, ...fresh])].flatMap(([resource, verbs]) => {
    if (!old.has(resource) || !fresh.has(resource)) return `${old.has(resource) ? '-' : '+'} ${resource}: ${verbs}`;
    return old.get(resource) === verbs ? [] : `~ ${resource}: ${old.get(resource) ?? ''} -> ${verbs}`;
  });
  const rest = fieldLines({ ...was, rules: null }, { ...now, rules: null }).filter(matters);
  return [...grants.map((line) => line.replace(/\p{Cc}/gu, ' ')), ...rest];
}

/** Workloads come first. Dozens of dashboards or rules become one line, but whatever goes is named. */
function shortened(changes: readonly (readonly [Manifest, Change])[], unit: string): Change[] {
  const sorted = changes.toSorted(
    ([a], [b]) => Number(podSpecOf(b) !== undefined) - Number(podSpecOf(a) !== undefined),
  );
  return [...groupBy(sorted, ([{ kind }, { action }]) => `${action} ${kind}`).values()].flatMap((group) => {
    const [[[manifest, { action }]], all] = [group, group.map(([, change]) => change)];
    if (action === 'remove' || podSpecOf(manifest) || definedKind(manifest) || all.length <= MAX_OF_A_KIND + 1)
      return all;
    return [
      ...all.slice(0, MAX_OF_A_KIND),
      { action, what: `${all.length - MAX_OF_A_KIND} more of the kind ${manifest.kind}`, unit, lines: [] },
    ];
  });
}

function imagesOf(manifests: readonly Manifest[]): string[] {
  const containers = manifests
    .map(podSpecOf)
    .flatMap((pod) => [...listAt(pod, 'initContainers'), ...listAt(pod, 'containers')]);
  return [...new Set(containers.flatMap((container) => textAt(container, 'image') ?? []))];
}

export interface ChartChanges {
  /** Each is `old -> new`, or a new image after a "+". */
  readonly images: readonly string[];
  readonly changes: readonly Change[];
}

export function chartChanges(before: readonly Manifest[], after: readonly Manifest[], unit: string): ChartChanges {
  const byKey = (manifests: readonly Manifest[]): Map<string, Manifest> =>
    new Map(manifests.map((one) => [refKey(refOf(one)), one]));
  const [old, now, images] = [byKey(before), byKey(after), new Set<string>()];
  const selected = after.flatMap(({ spec }) =>
    Object.keys(at(spec, 'selector', 'matchLabels') ?? at(spec, 'selector') ?? {}),
  );
  const changeOf = (key: string, manifest: Manifest): Change[] => {
    const [was, what] = [old.get(key), describeObject(manifest)];
    if (!was || !now.has(key)) return [{ action: was ? 'remove' : 'add', what, unit, lines: [] }];
    if (isDeepStrictEqual(was, manifest)) return [];
    const all = linesOf(was, manifest, selected);
    for (const line of all) for (const step of IMAGE.exec(line)?.slice(1) ?? []) images.add(step.replaceAll('"', ''));
    const lines = all.toSorted((a, b) => Number(IMAGE.test(b)) - Number(IMAGE.test(a)));
    const shown =
      lines.length > MAX_LINES + 1
        ? [...lines.slice(0, MAX_LINES), `~ … ${lines.length - MAX_LINES} more fields`]
        : lines;
    return lines.length > 0 ? [{ action: 'change', what, unit, lines: shown }] : [];
  };
  const all = [...new Map([...old, ...now])].flatMap(([key, manifest]) =>
    changeOf(key, manifest).map((change) => [manifest, change] as const),
  );
  const known = [...imagesOf(before), ...[...images].map((step) => step.replace(/.* -> /, ''))];
  return {
    changes: shortened(all, unit),
    images: [
      ...images,
      ...imagesOf(after)
        .filter((image) => !known.includes(image))
        .map((image) => `+ ${image}`),
    ],
  };
}
