import maxSatisfying from 'semver/ranges/max-satisfying';
import { withoutLogins } from '../secrets/text';
import { shortHash } from '../text/names';
import { repositoryLocation } from './git-url';

// What a checked repository takes from elsewhere.

export interface ExternalSource {
  /** A `file` is one address in a kustomization. A `chart` is the dependency of a chart in the repository. */
  readonly type: 'git' | 'oci' | 'file' | 'chart';
  /** For a chart, its repository and then its name. */
  readonly url: string;
  /** A branch, tag, commit or digest, or a range of versions. Empty for the default. */
  readonly revision: string;
}

export const isRange = (revision: string): boolean => /^[<>=~^]|[* ]|\.[xX]($|\.)/.test(revision);

/** In the engines, a range that names a pre-release lets in those of all versions. */
export const newestIn = (range: string, versions: readonly string[]): string | null =>
  maxSatisfying(versions, range, { includePrerelease: /\d-\w/.test(range) });

/** The same for every way to write the address, and without its login. */
export function sourceLocation(url: string): string {
  return repositoryLocation(url.replace(/^(\w+:\/\/)[^/@]*@/, '$1'))
    .replace(/^\w+:\/\/|(\.git)?\/*$/g, '')
    .toLowerCase();
}

export function sourceKey({ type, url, revision }: ExternalSource): string {
  const place = type === 'file' ? `${withoutLogins(url).replace(/\?.*/, '')} ${shortHash(url)}` : sourceLocation(url);
  return `${type} ${place} ${revision.replace(/^HEAD$/, '')}`.trimEnd();
}

/** An address among a kustomization's resources, with the path inside it. */
export function kustomizeSource(entry: string): { source: ExternalSource; path: string } {
  const [address = '', query] = entry.replace(/^git::/, '').split('?');
  if (
    /^https?:/.test(address) &&
    !/\w\/\/|\.git\//.test(address) &&
    /\.(ya?ml|json)$|\/raw\/|\/download\//.test(address)
  )
    return { source: { type: 'file', url: entry, revision: '' }, path: FETCHED_FILE };
  const [, url = address, path = ''] =
    /^(.*?\/_git\/[^/]+)\/*(.*)$/.exec(address) ??
    /^(.*?[^:/])\/\/(.*)$/.exec(address) ??
    /^(.*?\.git)(?:\/|$)(.*)$/.exec(address) ??
    /^((?:\w+:\/\/)?[^/]+(?::[^\d/][^/]*|\/[^/]+)\/[^/]+)\/?(.*)$/.exec(address) ??
    [];
  const parameters = new URLSearchParams(query);
  const revision = parameters.get('ref') ?? parameters.get('version') ?? '';
  return {
    source: { type: 'git', url: /^\w+:\/\/|@/.test(url) ? url : `https://${url}`, revision },
    path: path || '.',
  };
}

/** The name under which a single file is kept. */
export const FETCHED_FILE = 'objects.yaml';

/** Programs may compare the JSON output with this. */
export const NOT_FETCHED = 'check fetches nothing';
