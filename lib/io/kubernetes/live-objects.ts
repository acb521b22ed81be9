import pLimit from 'p-limit';
import { uniqueBy } from '../../model/collections';
import { collectingLater } from '../../model/findings/finding';
import { at, groupOf, listAt, type Manifest, textAt, textsAt } from '../../model/kubernetes/manifest';
import { type Ref, refOf } from '../../model/kubernetes/ref';
import type { Answer } from '../http';
import type { Kube, Method } from './kube';

interface Resource {
  readonly apiVersion: string;
  readonly plural: string;
  readonly isNamespaced: boolean;
}

const PARALLEL_REQUESTS = 8;

const rootOf = (apiVersion: string): string => `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;

function pathOf({ apiVersion, plural, isNamespaced }: Resource, { namespace, name }: Partial<Ref>): string {
  const parts = [...(isNamespaced && namespace ? ['namespaces', namespace] : []), plural, ...(name ? [name] : [])];
  return [rootOf(apiVersion), ...parts.map(encodeURIComponent)].join('/');
}

/** The objects of a cluster, of any kind that it serves. */
export class LiveObjects {
  private readonly discovered = new Map<string, Promise<unknown>>();

  constructor(private readonly kube: Kube) {}

  private discover(path: string): Promise<unknown> {
    if (!this.discovered.has(path)) this.discovered.set(path, this.kube.call('GET', path));
    return this.discovered.get(path) as Promise<unknown>;
  }

  /** In `version`, or else in the one that the cluster prefers. */
  private async resourceOf({ group, kind }: Ref, version?: string): Promise<Resource | undefined> {
    const versions =
      version !== undefined || group === ''
        ? [version ?? 'v1']
        : listAt(await this.discover(`/apis/${group}`), 'versions').map((one) => textAt(one, 'groupVersion') ?? '');
    for (const apiVersion of versions) {
      const found = listAt(await this.discover(rootOf(apiVersion)), 'resources').find(
        (one) => at(one, 'kind') === kind && !textAt(one, 'name')?.includes('/'),
      );
      if (found)
        return { apiVersion, plural: textAt(found, 'name') ?? '', isNamespaced: at(found, 'namespaced') === true };
    }
    return undefined;
  }

  private async pathOfObject(manifest: Manifest, name = manifest.metadata.name): Promise<string | undefined> {
    const resource = await this.resourceOf({ group: groupOf(manifest), kind: manifest.kind }, manifest.apiVersion);
    return resource && pathOf(resource, { ...refOf(manifest), name });
  }

  /** Undefined if the cluster does not serve the kind. */
  async isNamespaced(kind: Ref): Promise<boolean | undefined> {
    return (await this.resourceOf(kind))?.isNamespaced;
  }

  /** In all namespaces, unless it names one. */
  async list({ group, kind, namespace }: Ref): Promise<Manifest[]> {
    const resource = await this.resourceOf({ group, kind });
    const items = (resource && (await this.kube.list(pathOf(resource, { namespace })))) ?? [];
    return items.map((item) => ({ apiVersion: resource?.apiVersion, kind, ...(item as object) }) as Manifest);
  }

  /** The objects of every kind that match a label selector, and the kinds and APIs that refused or did not answer. */
  async labelled(selector: string): Promise<{ found: Manifest[]; unlisted: string[] }> {
    const [limit, unlisted] = [pLimit(PARALLEL_REQUESTS), [] as string[]];
    const ask = async (what: string, path: string, field: string): Promise<unknown[]> => {
      // An aggregated API that is down gives 503, and is not worth a wait.
      const answer = await limit(() => collectingLater([], this.kube.attempt('GET', path, undefined, [404, 503])));
      if (!answer || answer.status === 503) unlisted.push(what);
      return listAt(answer?.body, field);
    };
    const search = async (apiVersion: string): Promise<Manifest[]> => {
      const resources = (await ask(apiVersion, rootOf(apiVersion), 'resources')).filter((one) =>
        ['list', 'delete'].every((verb) => textsAt(one, 'verbs').includes(verb)),
      );
      const lists = resources.map(async (one) => {
        const [kind = '', plural = ''] = ['kind', 'name'].map((field) => textAt(one, field));
        const items = await ask(
          kind,
          `${rootOf(apiVersion)}/${plural}?labelSelector=${encodeURIComponent(selector)}`,
          'items',
        );
        return items.map((item) => ({ apiVersion, kind, ...(item as object) }) as Manifest);
      });
      return (await Promise.all(lists)).flat();
    };
    // The preferred version of a group comes first, and may lack some of its kinds.
    const versions = listAt(await this.discover('/apis'), 'groups').flatMap((group) =>
      listAt(group, 'versions').flatMap((one) => textAt(one, 'groupVersion') ?? []),
    );
    const found = (await Promise.all(['v1', ...versions].map(search))).flat();
    return {
      found: uniqueBy(found, ({ metadata }) => textAt(metadata, 'uid') ?? ''),
      unlisted: [...new Set(unlisted)].sort(),
    };
  }

  async get(ref: Ref, version?: string): Promise<Manifest | undefined> {
    const resource = await this.resourceOf(ref, version);
    return resource && ((await this.kube.call('GET', pathOf(resource, ref))) as Manifest | undefined);
  }

  /** Replaces an object that was read, or creates one. Undefined if somebody else wrote it meanwhile. */
  async write(manifest: Manifest, manager: string): Promise<Manifest | undefined> {
    const isNew = at(manifest.metadata, 'uid') === undefined;
    const path = `${(await this.pathOfObject(manifest, isNew ? '' : undefined)) ?? ''}?fieldManager=${manager}`;
    const { status, body } = await this.kube.attempt(isNew ? 'POST' : 'PUT', path, manifest, [409]);
    return status === 409 ? undefined : (body as Manifest);
  }

  async remove(manifest: Manifest): Promise<void> {
    const path = await this.pathOfObject(manifest);
    if (path !== undefined) await this.kube.call('DELETE', path);
  }

  /** Asks again which kinds there are, after a CRD has been added. */
  async serves({ apiVersion, kind }: Pick<Manifest, 'apiVersion' | 'kind'>): Promise<boolean> {
    const isKnown = async (): Promise<boolean> =>
      (await this.resourceOf({ group: groupOf({ apiVersion }), kind }, apiVersion)) !== undefined;
    return (await isKnown()) || (this.discovered.delete(rootOf(apiVersion)) && isKnown());
  }

  /** Gives a refusal as the answer. `suffix` is a subresource, a query, or both. */
  async send(method: Method, manifest: Manifest, suffix = '', body: unknown = manifest): Promise<Answer> {
    const path = await this.pathOfObject(manifest, method === 'POST' ? '' : undefined);
    if (path === undefined)
      return { status: 404, body: { message: `the cluster does not serve ${manifest.apiVersion}` } };
    return this.kube.attempt(
      method,
      path + suffix,
      method === 'DELETE' ? undefined : body,
      [400, 403, 404, 405, 409, 413, 415, 422, 500],
    );
  }

  /** What applying the object would make of it, or why the API server refuses. Nothing is stored. */
  async tryApplying(manifest: Manifest): Promise<Manifest | string> {
    const { status, body } = await this.send('APPLY', manifest, '?dryRun=All&force=true&fieldManager=keelson');
    return status < 300 ? (body as Manifest) : (textAt(body, 'message') ?? `status ${status}`);
  }
}
