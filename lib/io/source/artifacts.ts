import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { list } from 'tar';
import type { Login } from '../../model/cluster/engine-view';
import { type ArtifactChoice, mayBeRange, newestIn, type Revision } from '../../model/git/remote-source';
import { listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { matchesRe2 } from '../../pipeline/schemas/patterns';
import { passwordOf } from '../charts/pull';

// Pulls an OCI artifact with plain requests.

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

export interface Artifact {
  readonly files: Map<string, Buffer>;
  /** Of its manifest. */
  readonly digest: string;
}

export async function pullArtifact(
  url: string,
  revision: Revision,
  { credentials, tagFilter = '', layer: mediaType }: ArtifactChoice & { readonly credentials?: Login },
): Promise<Artifact> {
  const { host, pathname } = new URL(url);
  const base = `https://${host === 'docker.io' ? 'registry-1.docker.io' : host}/v2${pathname}`;
  const get = async (path: string): Promise<Buffer> =>
    Buffer.from(await (await fromRegistry(`${base}/${path}`, credentials)).arrayBuffer());
  const tags = async (): Promise<string[]> =>
    textsAt(JSON.parse((await get('tags/list')).toString()), 'tags').filter((one) => matchesRe2(tagFilter, one));
  const tag = mayBeRange(revision) ? newestIn(revision.value, await tags()) : revision.value;
  if (tag === undefined) throw new Error(`no tag is in the range "${revision.value}"`);
  const manifest = await get(`manifests/${tag}`);
  const layer = listAt(JSON.parse(manifest.toString()), 'layers').find(
    (one) => !mediaType || textAt(one, 'mediaType') === mediaType,
  );
  if (layer === undefined) throw new Error(`it has no layer${mediaType ? ` of the type ${mediaType}` : ''}`);
  const files = new Map<string, Buffer>();
  list({
    sync: true,
    strict: true,
    onReadEntry(entry) {
      const chunks: Buffer[] = [];
      if (entry.type === 'File')
        entry
          .on('data', (chunk) => chunks.push(chunk))
          .on('end', () => files.set(posix.normalize(entry.path), Buffer.concat(chunks)));
    },
  }).end(await get(`blobs/${textAt(layer, 'digest') ?? ''}`));
  return { files, digest: `sha256:${createHash('sha256').update(manifest).digest('hex')}` };
}
