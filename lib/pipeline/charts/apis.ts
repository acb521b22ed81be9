// What a chart's ".Capabilities.APIVersions.Has" answers on a cluster. An API is `group/version` or `group/version/Kind`.

import type { ChartFiles } from '../../model/charts/render';
import type { ClusterCharts } from '../../model/cluster/result';
import type { ChartTarget } from '../../model/cluster/spec';
import { chartKey, type Lock, type LockedRelease } from '../../model/formats/lock';
import { refFromText } from '../../model/formats/stored';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { at, listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { Ref, refKey } from '../../model/kubernetes/ref';
import { memoized } from '../../model/memo';
import { builtinApis, minorOf } from '../schemas/builtin/releases';
import { nearestEntry } from './entries';

/** For a version or a kind that is not known. */
const ANY = '*';
const ASKED = /"((?:[a-z0-9][-a-z0-9.]*\/)v\d+(?:(?:alpha|beta)\d+)?(?:\/[A-Z]\w*)?)"/g;
const CUSTOM = /(?<![-\w./])[a-z0-9][-a-z0-9]*(?:\.[-a-z0-9]+)+\/v\d+(?:(?:alpha|beta)\d+)?(?:\/[A-Z]\w*)?(?![-\w./])/g;
const ENDS_IN_VARIABLE = /(?<=APIVersions\.Has +\(printf +")[-a-z0-9.]+\/v\w+\/(?=%s")/g;
const COMPUTED_QUESTION = /APIVersions\.Has(?!\s+")/;

const groupIn = (api: string): string => api.slice(0, api.indexOf('/'));
export const isCustomApi = (api: string): boolean => groupIn(api).includes('.') && !isBuiltinGroup(groupIn(api));
export const isTemplate = (path: string): boolean => /(^|\/)templates\//.test(path);

/** A template that puts the kind into its question with printf names the possible kinds itself. */
function withComputedKind(text: string): string[] {
  const starts = (text.match(ENDS_IN_VARIABLE) ?? []).filter(isCustomApi);
  const kinds = starts.length > 0 ? (text.match(/(?<=")[A-Z]+[a-z]\w*(?=")/g) ?? []) : [];
  return starts.flatMap((start) => kinds.map((kind) => start + kind));
}

/** Only these can make two clusters get different objects, so all other clusters share one render. */
export function apisAskedBy(files: ChartFiles): string[] {
  const texts = [...files]
    .filter(([path]) => isTemplate(path) || /(^|\/)values\.yaml$/.test(path))
    .map(([, content]) => Buffer.from(content).toString());
  const text = texts.join('\n');
  const lines = text.match(/^.*apiVersions.*$/gim) ?? [];
  const named = lines.flatMap((line) => [...line.matchAll(ASKED)].map(([, api = '']) => api));
  // A question that comes from a variable may be about any custom API that the chart mentions.
  const mentioned = COMPUTED_QUESTION.test(text) ? (text.match(CUSTOM) ?? []).filter(isCustomApi) : [];
  return [...new Set([...named, ...mentioned, ...texts.flatMap(withComputedKind)])].sort();
}

export function apisOfRefs(refs: readonly Ref[]): string[] {
  return refs.flatMap(({ group, kind = ANY, name }) => (name === undefined ? `${group}/${ANY}/${kind}` : []));
}

export function servedVersions(crd: Manifest): string[] {
  const served = listAt(crd, 'spec', 'versions').filter((version) => at(version, 'served') === true);
  return served.flatMap((version) => textAt(version, 'name') ?? []);
}

const apisOfEntry = memoized(({ provides, objects }: LockedRelease): string[] =>
  provides.map(refFromText).flatMap((ref) => {
    const { versions = ANY, served = versions } = objects?.[refKey(ref)]?.watched ?? {};
    return ref.name === undefined
      ? served.split(' ').map((version) => `${ref.group}/${version}/${ref.kind ?? ANY}`)
      : [];
  }),
);

function isAmong(asked: string, apis: readonly string[]): boolean {
  const [group = '', version, kind] = asked.split('/');
  return apis.some((api) => {
    if (!api.startsWith(`${group}/`)) return false;
    const [, ownVersion, ownKind] = api.split('/');
    return (ownVersion === ANY || ownVersion === version) && (ownKind === ANY || (kind ?? ownKind) === ownKind);
  });
}

/** For each release. A chart does not see its own CRDs, or one that renders them only where they are missing would flip. */
export function targetsOf(charts: Omit<ClusterCharts, 'packages'>, lock: Lock): ChartTarget[] {
  const { releases, cluster } = charts;
  let ofReleases: (readonly string[])[] | undefined;
  const isInstalled = (api: string, asker: number): boolean => {
    ofReleases ??= releases.map((release) => {
      const entry = nearestEntry(lock, release, cluster);
      return entry ? apisOfEntry(entry) : release.likelyApis;
    });
    return isAmong(api, charts.apis) || ofReleases.some((apis, index) => index !== asker && isAmong(api, apis));
  };
  return releases.map((release, index) => {
    const { seesApis, options: { kubernetesVersion = charts.kubernetesVersion, apis: given } = {} } = release;
    const isThere = (api: string): boolean => {
      // Helm knows every version of Kubernetes' own groups that there ever was, but no kinds.
      if (seesApis !== 'cluster' && !isCustomApi(api) && api.split('/').length === 2) return true;
      if (seesApis === 'helm' || given) return given?.includes(api) ?? false;
      return isCustomApi(api) ? isInstalled(api, index) : builtinApis(minorOf(kubernetesVersion)).has(api);
    };
    return { kubernetesVersion, apis: lock.charts[chartKey(release)]?.asks?.filter(isThere) };
  });
}
