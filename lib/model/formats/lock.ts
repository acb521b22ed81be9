import { createHash } from 'node:crypto';
import * as v from 'valibot';
import type { ReleasePlan, RemotePlan } from '../cluster/engine-view';
import type { ChartInput, ChartTarget, CopiedFile } from '../cluster/spec';
import { compareText } from '../collections';
import { aboutFile, refuse } from '../findings/finding';
import { at, isPlainMap, isRecord, type Manifest } from '../kubernetes/manifest';
import { sidesOf } from '../text/conflict-markers';
import { toJsonText } from '../text/json-text';
import { shortHash } from '../text/names';
import { decodeText } from '../text/yaml-reader';
import { ChartFacts, Facts } from './plan-record';
import { parseStored } from './stored';

export const LOCK_FILE = 'keelson.lock';
export const NOT_CACHED = 'not in the cache; install Helm, and run "keelson lock"';

const texts = v.array(v.string());
const manifest = v.custom<Manifest>((value) => isRecord(value) && isRecord(value.metadata));

const LockedObject = v.object({
  ...ChartFacts.entries,
  /** Those that tell an engine how to treat the object. */
  annotations: v.optional(Facts),
  /** It is in the chart's crds folder, so Helm neither owns nor deletes it. */
  isUnowned: v.optional(v.boolean()),
});

const LockedRelease = v.object({
  chart: v.string(),
  /** Where entries share a release's name, the clusters that use this one. Absent for the one that most use. */
  clusters: v.optional(texts),
  provides: texts,
  alsoProvides: texts,
  needs: texts,
  optionalNeeds: texts,
  /** The hooks and the guarded objects. A CRD stands under its kind. Absent in version 1. */
  objects: v.optional(v.record(v.string(), LockedObject)),
  /** Version 1 only. */
  crds: v.optional(texts),
});

const LockedChart = v.object({
  resolved: v.string(),
  /** Of the package, as a repository's index has it; or the commit of a chart in Git. */
  digest: v.optional(v.string()),
  /** Of the files, which stay the same when a chart is packaged again. Absent in version 1. */
  content: v.optional(v.string()),
  kubeVersion: v.optional(v.string()),
  /** The APIs for which its templates ask the cluster. */
  asks: v.optional(texts),
  // Version 1 only. They are in the cache now.
  keys: v.optional(v.unknown()),
  kinds: v.optional(v.string()),
  schema: v.optional(v.unknown()),
});

const LockedSource = v.object({
  /** Of its files. It also names the folder in the cache. */
  digest: v.pipe(v.string(), v.regex(/^sha256:[\da-f]{64}$/)),
  /** The commit, the digest of the artifact, or the version of the chart. Empty for a single file. */
  resolved: v.string(),
});

const LOCK_VERSION = 2;

/** Stands for an entry whose facts are those of another. */
const Twin = v.object({ sameAs: v.string(), clusters: v.optional(texts) });

const Schema = v.object({
  version: v.picklist([1, LOCK_VERSION]),
  /** By `entryKey`. */
  releases: v.record(
    v.string(),
    v.lazy((entry) => (at(entry, 'sameAs') ? Twin : LockedRelease)),
  ),
  /** By `chartKey`. */
  charts: v.record(v.string(), LockedChart),
  /** Version 1 only, by name and digest. */
  crds: v.optional(v.record(v.string(), manifest), {}),
  /** What kustomize builds, by `folderKey` and through `withValuesHidden`. */
  folders: v.record(v.string(), v.array(manifest)),
  /** The folders that each glob of a Rollout names, by `globKey`. */
  globs: v.record(v.string(), texts),
  /** What a checked repository takes from elsewhere, by `sourceKey`. */
  sources: v.optional(v.record(v.string(), LockedSource), {}),
});

export type LockedObject = v.InferOutput<typeof LockedObject>;
export type LockedRelease = v.InferOutput<typeof LockedRelease>;
export type LockedSource = v.InferOutput<typeof LockedSource>;
export type LockedChart = v.InferOutput<typeof LockedChart>;
export type Lock = Omit<v.InferOutput<typeof Schema>, 'version' | 'releases'> & {
  releases: Record<string, LockedRelease>;
};

export const emptyLock = (): Lock => ({ releases: {}, charts: {}, crds: {}, folders: {}, globs: {}, sources: {} });

const sortedEntries = <Item>(map: Record<string, Item>): [string, Item][] =>
  Object.entries(map).sort(([a], [b]) => compareText(a, b));

export function digestOf(value: unknown): string {
  const text = JSON.stringify(value, (_key, child: unknown) =>
    isPlainMap(child) ? Object.fromEntries(sortedEntries(child)) : child,
  );
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

export function chartTitle({ chart }: Pick<ReleasePlan, 'chart'>): string {
  return `${chart.name} ${chart.version}`;
}

/**
 * Two repositories may have different charts of one name and version. Without the scheme, which Argo CD omits for
 * OCI, and without a login.
 */
export function chartKey(release: Pick<ReleasePlan, 'chart'>): string {
  const { content, repository } = release.chart;
  return `${chartTitle(release)} ${content ?? repository.replace(/^\w+:\/\/([^/]*@)?|\/+$/g, '')}`;
}

export function releaseKey(release: Omit<ChartInput, 'hasHiddenValues'>): string {
  const { namespace, name, values, options } = release;
  return `${namespace}/${name} ${digestOf([chartKey(release), values, ...(options ? [options] : [])])}`;
}

/** One release has an entry for each kind of cluster that its chart can tell apart. */
export function entryKey(keyOfRelease: string, { kubernetesVersion, apis = [] }: ChartTarget = {}): string {
  const isUsual = kubernetesVersion === undefined && apis.length === 0;
  return isUsual ? keyOfRelease : `${keyOfRelease} ${shortHash([kubernetesVersion, ...apis].join())}`;
}

/** The namespace and the name. */
export const releaseIn = (key: string): string => key.slice(0, key.indexOf(' '));

export function isGlob(path: string): boolean {
  return /[*?[{]/.test(path);
}

export function globKey({ url, revision, path }: RemotePlan): string {
  return `${url} ${revision.value} ${path}`;
}

/** A tenant's objects are among the folders. */
export const tenantKey = (remote: RemotePlan): string => `tenant ${globKey(remote)}`;

/** A checkout may have changed the line ends. */
export function folderKey(folder: string, files: readonly CopiedFile[]): string {
  const contents = files.map(({ path, content }) => [
    path,
    Buffer.from(content).toString('latin1').replaceAll('\r\n', '\n'),
  ]);
  return `${folder} ${digestOf(contents)}`;
}

/** A fleet whose clusters each have their own host name would otherwise repeat one chart's facts for each. */
function withTwins(releases: Lock['releases']): object {
  const firsts = new Map<string, string>();
  const entries = sortedEntries(releases).map(([key, entry]): [string, object] => {
    const { clusters, ...facts } = entry;
    const text = releaseIn(key) + JSON.stringify(facts);
    const sameAs = firsts.get(text);
    if (sameAs === undefined) firsts.set(text, key);
    return [key, sameAs === undefined ? { clusters, ...facts } : { sameAs, clusters }];
  });
  return Object.fromEntries(entries);
}

export function formatLock({ releases, folders, globs, charts, crds, sources }: Lock): string {
  const sorted = (map: Record<string, unknown>): object => Object.fromEntries(sortedEntries(map));
  const sections = {
    version: LOCK_VERSION,
    charts: sorted(charts),
    releases: withTwins(releases),
    folders: sorted(folders),
    globs: sorted(globs),
    sources: Object.keys(sources).length > 0 ? sorted(sources) : undefined,
    crds: Object.keys(crds).length > 0 ? sorted(crds) : undefined,
  };
  const isOneLine = ([section, key, field, object]: readonly string[]): boolean =>
    section === 'releases'
      ? field === 'clusters' || object !== undefined
      : key !== undefined && ['charts', 'crds', 'sources'].includes(section ?? '');
  return `${toJsonText(sections, isOneLine)}\n`;
}

export function parseLock(bytes: Uint8Array, file: string): Lock {
  const subject = aboutFile(file);
  if (sidesOf(decodeText(bytes, subject.origin))) {
    const fix = 'Run "keelson lock", which keeps the entries of both sides, and then "git add" the file.';
    refuse('lock-conflict', subject, 'A Git merge has left conflict markers in this file.', fix);
  }
  const { version, releases, ...rest } = parseStored(
    Schema,
    bytes,
    file,
    'Delete it, and run "keelson lock".',
    LOCK_VERSION,
  );
  // A merge may have taken away the entry that a twin names. Its release then counts as not locked.
  const entries = Object.entries(releases).flatMap(([key, entry]): [string, LockedRelease][] => {
    const facts = 'sameAs' in entry ? releases[entry.sameAs] : entry;
    return facts && 'chart' in facts ? [[key, { ...facts, clusters: entry.clusters }]] : [];
  });
  return { ...rest, releases: Object.fromEntries(entries) };
}

/** Of two entries with one key, the second lock's wins. */
export function unionOf(first: Lock, second: Lock): Lock {
  return {
    releases: { ...first.releases, ...second.releases },
    charts: { ...first.charts, ...second.charts },
    crds: { ...first.crds, ...second.crds },
    folders: { ...first.folders, ...second.folders },
    globs: { ...first.globs, ...second.globs },
    sources: { ...first.sources, ...second.sources },
  };
}
