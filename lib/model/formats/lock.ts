import { createHash } from 'node:crypto';
import * as v from 'valibot';
import type { ReleasePlan, RemotePlan } from '../cluster/engine-view';
import type { CopiedFile } from '../cluster/spec';
import { compareText } from '../collections';
import { aboutFile, refuse } from '../findings/finding';
import { isPlainMap, isRecord, type Manifest } from '../kubernetes/manifest';
import { sidesOf } from '../text/conflict-markers';
import { decodeText } from '../text/yaml-reader';
import { parseStored } from './stored';

export const LOCK_FILE = 'keelson.lock';

const texts = v.array(v.string());
const manifest = v.custom<Manifest>((value) => isRecord(value) && isRecord(value.metadata));

const Schema = v.object({
  version: v.literal(1),
  /** By `releaseKey`. */
  releases: v.record(
    v.string(),
    v.object({
      chart: v.string(),
      provides: texts,
      alsoProvides: texts,
      needs: texts,
      optionalNeeds: texts,
      crds: texts,
    }),
  ),
  /** By `chartKey`. */
  charts: v.record(
    v.string(),
    v.object({
      resolved: v.string(),
      kubeVersion: v.optional(v.string()),
      keys: v.unknown(),
      /** By `kindsToText`. */
      kinds: v.optional(v.string()),
      schema: v.optional(v.unknown()),
    }),
  ),
  /** By name and digest. */
  crds: v.record(v.string(), manifest),
  /** What kustomize builds, by `folderKey` and through `withValuesHidden`. */
  folders: v.record(v.string(), v.array(manifest)),
  /** The folders that each glob of a Rollout names, by `globKey`. */
  globs: v.record(v.string(), texts),
});

export type Lock = v.InferOutput<typeof Schema>;

export const emptyLock = (): Lock => ({ version: 1, releases: {}, charts: {}, crds: {}, folders: {}, globs: {} });

const sortedEntries = (map: object): [string, unknown][] => Object.entries(map).sort(([a], [b]) => compareText(a, b));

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
  return `${chartTitle(release)} ${release.chart.repository.replace(/^\w+:\/\/([^/]*@)?|\/+$/g, '')}`;
}

export function releaseKey(release: Pick<ReleasePlan, 'name' | 'namespace' | 'chart' | 'values'>): string {
  return `${release.namespace}/${release.name} ${digestOf([chartKey(release), release.values])}`;
}

export function isGlob(path: string): boolean {
  return /[*?[{]/.test(path);
}

export function globKey({ url, revision, path }: RemotePlan): string {
  return `${url} ${revision.value} ${path}`;
}

/** A checkout may have changed the line ends. */
export function folderKey(folder: string, files: readonly CopiedFile[]): string {
  const contents = files.map(({ path, content }) => [
    path,
    Buffer.from(content).toString('latin1').replaceAll('\r\n', '\n'),
  ]);
  return `${folder} ${digestOf(contents)}`;
}

/** What people review is indented. Schemas take a line each. */
export function formatLock(lock: Lock): string {
  const section = (name: Exclude<keyof Lock, 'version'>, indent?: number): string => {
    const rows = sortedEntries(lock[name]).map(
      ([key, value]) =>
        `\n    ${JSON.stringify(key)}: ${JSON.stringify(value, null, indent).replaceAll('\n', '\n    ')}`,
    );
    return `  "${name}": {${rows.join(',')}${rows.length > 0 ? '\n  ' : ''}}`;
  };
  return `{\n  "version": 1,\n${[section('releases', 2), section('folders', 2), section('globs', 2), section('charts'), section('crds')].join(',\n')}\n}\n`;
}

export function parseLock(bytes: Uint8Array, file: string): Lock {
  const subject = aboutFile(file);
  if (sidesOf(decodeText(bytes, subject.origin))) {
    const fix = 'Run "keelson lock", which keeps the entries of both sides, and then "git add" the file.';
    refuse('lock-conflict', subject, 'A Git merge has left conflict markers in this file.', fix);
  }
  return parseStored(Schema, bytes, file, 'Delete it, and run "keelson lock".');
}
