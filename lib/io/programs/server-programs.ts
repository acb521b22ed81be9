import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import rcompare from 'semver/functions/rcompare';
import { extract } from 'tar';
import { aboutFile, messageOf, refuse } from '../../model/findings/finding';
import { at, textAt } from '../../model/kubernetes/manifest';
import { readGoYaml } from '../../model/text/yaml-go';
import { minorOf } from '../../pipeline/schemas/builtin/releases';
import { userCacheFolder } from '../user-cache';

// etcd and kube-apiserver: those on PATH, or else those of the envtest releases that Keelson has fetched.

const INDEX = 'https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml';
const INDEX_VARIABLE = 'KEELSON_ENVTEST_INDEX';
const NAMES = ['etcd', 'kube-apiserver'];
const DOWNLOAD_SECONDS = 600;
/** From this version on, an API server can behave as any of the three before it. */
const FIRST_EMULATOR = 34;

export interface ServerPrograms {
  readonly etcd: string;
  readonly apiServer: string;
  /** The minor version that it has, or will behave as. */
  readonly minor: number;
  readonly isEmulated: boolean;
}

const cacheFolder = (): string => join(userCacheFolder(), 'kubernetes');

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function programsIn(folders: readonly string[], wanted: string | undefined): ServerPrograms | undefined {
  const [etcd, apiServer] = NAMES.map((name) => folders.map((folder) => join(folder, name)).find(isProgram));
  if (etcd === undefined || apiServer === undefined) return undefined;
  const { stdout } = spawnSync(apiServer, ['--version'], { encoding: 'utf8' });
  const own = Number(/v1\.(\d+)\./.exec(stdout)?.[1]);
  if (Number.isNaN(own))
    refuse('missing-program', aboutFile(), `${apiServer} does not tell its version.`, 'Install it again.');
  const behind = wanted === undefined ? 0 : own - minorOf(wanted);
  const isEmulated = own >= FIRST_EMULATOR && behind > 0 && behind <= 3;
  return { etcd, apiServer, minor: isEmulated ? own - behind : own, isEmulated };
}

/** The newest patch release of the wanted minor version. */
function newestFor(wanted: string | undefined, releases: readonly string[]): string | undefined {
  return releases.filter((name) => new RegExp(`^v1\\.${minorOf(wanted)}\\.\\d+$`).test(name)).sort(rcompare)[0];
}

/** `wanted` is the version of Kubernetes that the cluster runs, if that is known. Those on PATH may have another. */
export function findServerPrograms(wanted: string | undefined): ServerPrograms | undefined {
  const onPath = programsIn((process.env.PATH ?? '').split(delimiter).filter(isAbsolute), wanted);
  if (onPath && (wanted === undefined || onPath.minor === minorOf(wanted))) return onPath;
  const fetched = newestFor(wanted, existsSync(cacheFolder()) ? readdirSync(cacheFolder()) : []);
  return (fetched === undefined ? undefined : programsIn([join(cacheFolder(), fetched)], wanted)) ?? onPath;
}

export const suits = (programs: ServerPrograms | undefined, wanted: string | undefined): boolean =>
  programs !== undefined && (wanted === undefined || programs.minor === minorOf(wanted));

function refuseFetch(message: string): never {
  const fix = `Put etcd and kube-apiserver on PATH, or set ${INDEX_VARIABLE} to a mirror of the envtest releases.`;
  return refuse('install-failed', aboutFile(), message, fix);
}

async function download(url: string): Promise<Buffer> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_SECONDS * 1000) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (thrown) {
    return refuseFetch(`${url} could not be fetched: ${messageOf(at(thrown, 'cause') ?? thrown)}.`);
  }
}

/** Gives the folder that has them. */
export async function fetchServerPrograms(wanted: string | undefined): Promise<string> {
  const index = process.env[INDEX_VARIABLE] ?? INDEX;
  const [listing] = readGoYaml((await download(index)).toString(), { path: '', file: index });
  const platform = `${process.platform}-${{ x64: 'amd64', ppc64: 'ppc64le' }[process.arch as string] ?? process.arch}`;
  const archiveOf = (release: string): unknown =>
    at(listing, 'releases', release, `envtest-${release}-${platform}.tar.gz`);
  const release = newestFor(wanted, Object.keys(at(listing, 'releases') ?? {}).filter(archiveOf));
  if (release === undefined || process.platform === 'win32')
    refuseFetch(`There is no release of Kubernetes 1.${minorOf(wanted)} for ${platform} in ${index}.`);
  const url = new URL(textAt(archiveOf(release), 'selfLink') ?? '', index).href;
  const archive = await download(url);
  if (createHash('sha512').update(archive).digest('hex') !== textAt(archiveOf(release), 'hash'))
    refuseFetch(`${url} does not have the checksum that the index gives, so it was not installed.`);
  mkdirSync(cacheFolder(), { recursive: true });
  const [folder, staging] = [join(cacheFolder(), release), mkdtempSync(join(cacheFolder(), 'new-'))];
  try {
    const file = join(staging, 'archive');
    writeFileSync(file, archive);
    extract({
      file,
      cwd: staging,
      sync: true,
      strip: 2,
      filter: (path, entry) => NAMES.includes(basename(path)) && at(entry, 'type') === 'File',
    });
    rmSync(file);
    if (!NAMES.every((name) => isProgram(join(staging, name)))) refuseFetch(`${url} lacks etcd or kube-apiserver.`);
    rmSync(folder, { recursive: true, force: true });
    renameSync(staging, folder);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return folder;
}
