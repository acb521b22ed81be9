// Finds the folders that a package's glob names.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import maxSatisfying from 'semver/ranges/max-satisfying';
import { list } from 'tar';
import { Git } from '../../io/git/git';
import type { RemotePlan } from '../../model/cluster/engine-view';
import { aboutFile, messageOf, refuse } from '../../model/findings/finding';
import { listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { foldersAbove, isWithin } from '../../model/text/paths';

const TIME_LIMIT_MS = 60_000;

function gitFiles(url: string, { type, value }: RemotePlan['revision']): string[] {
  const folder = mkdtempSync(join(tmpdir(), 'keelson-glob-'));
  try {
    const git = Git.temporary(folder);
    const listed = type === 'semver' ? git.run(['ls-remote', '--tags', '--refs', '--', url]).split('\n') : [];
    const tags = listed.map((line) => line.replace(/.*refs\/tags\//, ''));
    const ref = {
      branch: `refs/heads/${value}`,
      tag: `refs/tags/${value}`,
      semver: `refs/tags/${(tags.length > 0 && maxSatisfying(tags, value)) || value}`,
      commit: value,
      digest: value,
    }[type];
    git.run(['fetch', '--quiet', '--depth=1', '--', url, ref]);
    return git.paths(['ls-tree', '-r', '-z', '--name-only', 'FETCH_HEAD']);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Without a login, but most registries want a token even so. */
async function fromRegistry(url: string): Promise<Response> {
  const accept =
    'application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json, */*';
  const get = (address: string | URL, headers = {}): Promise<Response> =>
    fetch(address, { headers: { accept, ...headers }, signal: AbortSignal.timeout(TIME_LIMIT_MS) });
  let response = await get(url);
  const { realm, ...parameters } = Object.fromEntries(
    [...(response.headers.get('www-authenticate') ?? '').matchAll(/(\w+)="([^"]*)"/g)].map(
      ([, key = '', value = '']) => [key, value],
    ),
  );
  if (response.status === 401 && realm) {
    const granted: unknown = await (await get(`${realm}?${new URLSearchParams(parameters).toString()}`)).json();
    response = await get(url, {
      authorization: `Bearer ${textAt(granted, 'token') ?? textAt(granted, 'access_token') ?? ''}`,
    });
  }
  if (!response.ok) throw new Error(`the registry answers ${response.status}`);
  return response;
}

async function artifactFiles(url: string, { type, value }: RemotePlan['revision']): Promise<string[]> {
  const { host, pathname } = new URL(url);
  const base = `https://${host === 'docker.io' ? 'registry-1.docker.io' : host}/v2${pathname}`;
  const tag =
    type === 'semver'
      ? maxSatisfying(textsAt(await (await fromRegistry(`${base}/tags/list`)).json(), 'tags'), value)
      : value;
  const [layer] = listAt(await (await fromRegistry(`${base}/manifests/${tag ?? value}`)).json(), 'layers');
  const archive = await (await fromRegistry(`${base}/blobs/${textAt(layer, 'digest') ?? ''}`)).arrayBuffer();
  const files: string[] = [];
  list({
    sync: true,
    strict: true,
    onReadEntry: ({ path, type: kind }) => kind === 'File' && files.push(posix.normalize(path)),
  }).end(Buffer.from(archive));
  return files;
}

export async function resolveGlob({ url, repo, path, revision }: RemotePlan): Promise<string[]> {
  const fail = (cause: string): never => {
    const message = `${path} of ${url} at ${revision.value}: ${cause}.`;
    return refuse('unresolved-package', aboutFile(), message, 'Check the address, the revision and the glob.');
  };
  const files = repo
    ? gitFiles(repo.pushUrl, revision)
    : await artifactFiles(url, revision).catch((thrown: unknown) => fail(messageOf(thrown)));
  const folders = new Set(files.flatMap(foldersAbove));
  const found = [...folders].filter((folder) => picomatch.isMatch(folder, path)).sort();
  // An engine applies a folder with all that is below it.
  const outermost = found.filter((folder) => !found.some((outer) => outer !== folder && isWithin(outer, folder)));
  return outermost.length > 0 ? outermost : fail('no folder matches');
}
