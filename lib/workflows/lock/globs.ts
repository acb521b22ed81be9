// Finds the folders that a package's glob names.

import { posix } from 'node:path';
import picomatch from 'picomatch';
import maxSatisfying from 'semver/ranges/max-satisfying';
import { list } from 'tar';
import { passwordOf } from '../../io/charts/pull';
import { atRevision } from '../../io/git/fetch-revision';
import type { Login, RemotePlan } from '../../model/cluster/engine-view';
import { aboutFile, messageOf, refuse } from '../../model/findings/finding';
import { listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { foldersAbove, isWithin } from '../../model/text/paths';

const TIME_LIMIT_MS = 60_000;

/** Most registries want a token, even without a login. */
async function fromRegistry(url: string, credentials: Login | undefined): Promise<Response> {
  const accept =
    'application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json, */*';
  const get = (address: string | URL, headers = {}): Promise<Response> =>
    fetch(address, { headers: { accept, ...headers }, signal: AbortSignal.timeout(TIME_LIMIT_MS) });
  const password = credentials && passwordOf(credentials.password);
  const login = password && {
    authorization: `Basic ${Buffer.from(`${credentials.username}:${password}`).toString('base64')}`,
  };
  let response = await get(url, login);
  const { realm, ...parameters } = Object.fromEntries(
    [...(response.headers.get('www-authenticate') ?? '').matchAll(/(\w+)="([^"]*)"/g)].map(
      ([, key = '', value = '']) => [key, value],
    ),
  );
  if (response.status === 401 && realm) {
    const granted: unknown = await (await get(`${realm}?${new URLSearchParams(parameters).toString()}`, login)).json();
    response = await get(url, {
      authorization: `Bearer ${textAt(granted, 'token') ?? textAt(granted, 'access_token') ?? ''}`,
    });
  }
  if (!response.ok) throw new Error(`the registry answers ${response.status}`);
  return response;
}

async function artifactFiles({ url, revision: { type, value }, credentials }: RemotePlan): Promise<string[]> {
  const { host, pathname } = new URL(url);
  const base = `https://${host === 'docker.io' ? 'registry-1.docker.io' : host}/v2${pathname}`;
  const tag =
    type === 'semver'
      ? maxSatisfying(textsAt(await (await fromRegistry(`${base}/tags/list`, credentials)).json(), 'tags'), value)
      : value;
  const [layer] = listAt(await (await fromRegistry(`${base}/manifests/${tag ?? value}`, credentials)).json(), 'layers');
  const archive = await (
    await fromRegistry(`${base}/blobs/${textAt(layer, 'digest') ?? ''}`, credentials)
  ).arrayBuffer();
  const files: string[] = [];
  list({
    sync: true,
    strict: true,
    onReadEntry: ({ path, type: kind }) => kind === 'File' && files.push(posix.normalize(path)),
  }).end(Buffer.from(archive));
  return files;
}

export async function resolveGlob(remote: RemotePlan): Promise<string[]> {
  const { url, repo, path, revision } = remote;
  const fail = (cause: string): never => {
    const message = `${path} of ${url} at ${revision.value}: ${cause}.`;
    return refuse('unresolved-package', aboutFile(), message, 'Check the address, the revision and the glob.');
  };
  const files = repo
    ? atRevision(repo.pushUrl, revision, (git) => git.paths(['ls-tree', '-r', '-z', '--name-only', 'FETCH_HEAD']))
    : await artifactFiles(remote).catch((thrown: unknown) => fail(messageOf(thrown)));
  const folders = new Set(files.flatMap(foldersAbove));
  const found = [...folders].filter((folder) => picomatch.isMatch(folder, path)).sort();
  // An engine applies a folder with all that is below it.
  const outermost = found.filter((folder) => !found.some((outer) => outer !== folder && isWithin(outer, folder)));
  return outermost.length > 0 ? outermost : fail('no folder matches');
}
