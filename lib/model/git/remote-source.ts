import satisfies from 'semver/functions/satisfies';
import maxSatisfying from 'semver/ranges/max-satisfying';
import { withoutLogins } from '../secrets/text';
import { shortHash } from '../text/names';
import { repositoryLocation } from './git-url';

// What a checked repository takes from elsewhere.

export interface Revision {
  /** Absent where the engine tells it from the text. */
  readonly type?: 'branch' | 'tag' | 'semver' | 'commit' | 'digest';
  readonly value: string;
}

/** Which part of an OCI repository is meant. */
export interface ArtifactChoice {
  /** A regular expression for the tags among which a range chooses. */
  readonly tagFilter?: string;
  /** The media type of the layer with the files. By default, they are in the first. */
  readonly layer?: string;
}

export interface ExternalSource extends ArtifactChoice {
  /** A `file` is one address in a kustomization. A `chart` is the dependency of a chart in the repository. */
  readonly type: 'git' | 'oci' | 'file' | 'chart';
  /** For a chart, its repository and then its name. */
  readonly url: string;
  /** A branch, tag, commit or digest, or a range of versions. Empty for the default. */
  readonly revision: string;
  readonly revisionType?: Revision['type'];
}

export const isRange = (revision: string): boolean => /^[<>=~^!]|[* ]|\.[xX]($|\.)/.test(revision);

export const mayBeRange = ({ type, value }: Revision): boolean => (type ? type === 'semver' : isRange(value));

const EXCEPTION = /!= *([^\s,]+)/g;

/** Unlike npm, the engines know commas and "!=", and a range that names a pre-release lets in those of all versions. */
export function newestIn(range: string, versions: readonly string[]): string | undefined {
  const options = { includePrerelease: /\d-\w/.test(range) };
  const fits = (version: string, part: string): boolean =>
    satisfies(version, part.replace(EXCEPTION, '').replaceAll(',', ' '), options) &&
    ![...part.matchAll(EXCEPTION)].some(([, left = '']) => satisfies(version, left, options));
  const fitting = versions.filter((version) => range.split('||').some((part) => fits(version, part)));
  return maxSatisfying(fitting, '*', { includePrerelease: true }) ?? undefined;
}

/** The same for every way to write the address, and without its login. */
export function sourceLocation(url: string): string {
  return repositoryLocation(url.replace(/^(\w+:\/\/)[^/@]*@/, '$1'))
    .replace(/^\w+:\/\/|(\.git)?\/*$/g, '')
    .toLowerCase();
}

export function sourceKey({ type, url, revision, tagFilter, layer }: ExternalSource): string {
  const place = type === 'file' ? `${withoutLogins(url).replace(/\?.*/, '')} ${shortHash(url)}` : sourceLocation(url);
  return [type, place, revision.replace(/^HEAD$/, ''), tagFilter, layer].filter(Boolean).join(' ');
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

export const ABSENT_SUBMODULE = 'it is not checked out';
