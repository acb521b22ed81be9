// Finds secrets that are in a generated tree or in the lock already. It takes no key, and does not run the app.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { uniqueBy } from '../../model/collections';
import { aboutFile, collecting, error, type Finding, type Suppression } from '../../model/findings/finding';
import { RECORD_FILE } from '../../model/formats/file-names';
import { parsePlanRecord, PLAN_FILE, type PlanRecord } from '../../model/formats/plan-record';
import { at, isRecord, listAt, type Manifest } from '../../model/kubernetes/manifest';
import { toObjects } from '../../model/kubernetes/objects';
import { describeObject } from '../../model/kubernetes/ref';
import { plaintextKeys, quoted, secretsInFile } from '../../model/secrets/secret-data';
import { hasStandIns } from '../../model/secrets/stand-ins';
import { sidesOf } from '../../model/text/conflict-markers';
import { isWithin, portablePath } from '../../model/text/paths';
import { decodeText, parseJson } from '../../model/text/yaml-reader';
import { Git } from '../git/git';
import { repositoryAround } from '../git/git-ignored';
import { leakedCopies, ROTATE } from './leaked-copies';
import type { Workspace } from './workspace';

/** By a path from the top of the repository. */
type Reader = (path: string) => Buffer | undefined;

/** Where a Secret was declared to be public. kustomize may have added to the name that the user gave. */
function isPublic({ kind, metadata }: Manifest, suppressions: readonly Suppression[]): boolean {
  return suppressions.some(
    (one) =>
      one.code === 'plaintext-secret' &&
      (one.kind ?? kind) === kind &&
      (one.name ?? metadata.name).includes(metadata.name),
  );
}

function readable(manifest: Manifest, file: string, fix: string, suppressions: readonly Suppression[]): Finding[] {
  const keys = hasStandIns(manifest) || isPublic(manifest, suppressions) ? [] : plaintextKeys(manifest, true);
  if (keys.length === 0) return [];
  const message = `This file contains ${quoted(keys)} of ${describeObject(manifest)} unencrypted.`;
  return [error('leaked-secret', { ...aboutFile(file), manifest }, message, `${ROTATE}\n${fix}`)];
}

export function leaksInLock(
  file: string,
  bytes: Buffer,
  fix: string,
  suppressions: readonly Suppression[] = [],
): Finding[] {
  const text = collecting([], () => decodeText(bytes, { path: '', file })) ?? '';
  const sides = (sidesOf(text) ?? [text]).map(parseJson);
  if (sides.includes(undefined)) {
    const message = 'The lock is damaged, so it cannot be searched for secrets.';
    return [error('invalid-record', aboutFile(file), message, 'Run "keelson lock".')];
  }
  const findings = sides
    .map((side) => at(side, 'folders'))
    .flatMap((folders) => Object.keys(isRecord(folders) ? folders : {}).flatMap((key) => listAt(folders, key)))
    .flatMap((document) => collecting([], () => toObjects(document, { path: '' })) ?? [])
    .flatMap(({ manifest }) => readable(manifest, file, fix, suppressions));
  return uniqueBy(findings, ({ message }) => message);
}

function suppressionsIn(plan: PlanRecord | undefined, unit?: string): Suppression[] {
  const units = plan?.units.filter(({ name }) => name === (unit ?? name)) ?? [];
  return [plan, ...units].flatMap((scope) => scope?.suppress ?? []);
}

/** `clusterFolders` finds the clusters' folders on disk, which Git may ignore. */
export function auditLeaks(workspace: Workspace, clusterFolders: (top: string) => string[]): Finding[] {
  const top = repositoryAround(workspace.root) ?? workspace.root;
  const git = workspace.git && Git.around(top);
  const shown = (path: string): string => portablePath(workspace.root, join(top, path));
  const indexed = git?.paths(['ls-files', '-z']) ?? [];
  const differing = new Set(git?.paths(['diff', '--name-only', '--no-renames', '--diff-filter=u', '-z']));
  const onDisk: Reader = (path) =>
    statSync(join(top, path), { throwIfNoEntry: false })?.isFile() ? readFileSync(join(top, path)) : undefined;
  const inIndex: Reader = (path) => (differing.has(path) ? git?.bytes(['show', `:./${path}`]) : onDisk(path));
  const readersOf = (path: string): Reader[] => (differing.has(path) ? [onDisk, inIndex] : [onDisk]);

  const present = clusterFolders(top);
  const recorded = indexed.filter((path) => posix.basename(path) === RECORD_FILE).map((path) => posix.dirname(path));
  const findings: Finding[] = [];
  const plans: (PlanRecord | undefined)[] = [];
  const copies: [string, string][] = [];
  for (const folder of new Set([...present, ...recorded])) {
    const planBytes = onDisk(`${folder}/${PLAN_FILE}`) ?? inIndex(`${folder}/${PLAN_FILE}`);
    const plan = planBytes && collecting([], () => parsePlanRecord(planBytes, PLAN_FILE));
    plans.push(plan);
    const below = present.includes(folder) ? readdirSync(join(top, folder), { recursive: true, encoding: 'utf8' }) : [];
    const paths = new Set([
      ...below.map((path) => portablePath(top, join(top, folder, path))),
      ...indexed.filter((path) => isWithin(folder, path)),
    ]);
    for (const path of paths) {
      const [unit = '', id = '', ...rest] = posix.relative(folder, path).split('/');
      if (rest.length > 0) copies.push([`${folder}/${unit}/${id}`, rest.join('/')]);
      const fix = 'Encrypt it, run "keelson synth", and commit the tree.';
      for (const manifest of readersOf(path).flatMap((read) => secretsInFile(path, read)))
        findings.push(...readable(manifest, shown(path), fix, suppressionsIn(plan, unit)));
    }
  }

  // A fleet may give its lock any name.
  const search = ['grep', '-l', '-z', '-e', '^  "folders": {[[:space:]]*$'];
  const locks = ['--cached', '--untracked'].flatMap(
    (where) => git?.attempt([...search, where]).output.split('\0') ?? [],
  );
  const anywhere = plans.flatMap((plan) => suppressionsIn(plan));
  for (const path of new Set([portablePath(top, join(workspace.root, 'keelson.lock')), ...locks.filter(Boolean)]))
    for (const bytes of readersOf(path).flatMap((read) => read(path) ?? []))
      findings.push(...leaksInLock(shown(path), bytes, 'Run "keelson lock", and commit the lock.', anywhere));

  const ofCopies = leakedCopies(workspace, { top, git, copies, read: (path) => onDisk(path) ?? inIndex(path) });
  const copied = new Set(ofCopies.map(({ file }) => file));
  const others = findings.filter(({ file }) => !copied.has(file));
  return [...ofCopies, ...uniqueBy(others, ({ file = '', message }) => `${file} ${message}`)];
}
