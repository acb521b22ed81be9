import type { SecretEntry, SecretPlace, SecretReference } from '../secrets/secret';
import { shortHash, toDnsLabel } from '../text/names';
import type { GitUrl } from './git-url';

/** The type and size of a generated SSH key. */
export type KeyAlgorithm = 'ed25519' | 'ecdsa-p256' | 'ecdsa-p384' | 'ecdsa-p521' | 'rsa-4096';

export type CredentialsPlan =
  | {
      readonly type: 'generatedKey';
      readonly algorithm: KeyAlgorithm;
      readonly revision: number;
      readonly write: boolean;
    }
  | {
      readonly type: 'privateKey';
      readonly privateKey: SecretReference;
      readonly publicKey?: string;
      readonly write: boolean;
    }
  | { readonly type: 'basic'; readonly username: string; readonly password: SecretReference };

/** A repository on a host that Keelson knows. */
export interface HostedRepo {
  /** That of a description in hosts/. */
  readonly type: string;
  /** The root of the host's web address, with a trailing slash. */
  readonly baseUrl: string;
  /** The user, organisation or group path. */
  readonly owner: string;
  readonly name: string;
  readonly create: boolean;
  readonly description?: string;
  /** On GitLab: `owner` is a user, not a group. */
  readonly personal: boolean;
  readonly teams: readonly string[];
}

/** A Git repository as one cluster reads it. */
export interface RepoPlan extends GitUrl {
  readonly branch: string;
  /**
   * Where people push to, which may not be where the cluster fetches from.
   * @internal
   */
  readonly pushUrl: string;
  /** @internal */
  readonly knownHosts: readonly string[];
  /** @internal */
  readonly caCertificate?: string;
  /** @internal */
  readonly credentials?: CredentialsPlan;
  /**
   * The login is a Secret that Git delivers. There are then no `credentials`.
   * @internal
   */
  readonly loginSecret?: SecretPlace;
  /**
   * Set if Terraform can call the host.
   * @internal
   */
  readonly hosted?: HostedRepo;
  /**
   * Set for any other host that Keelson knows.
   * @internal
   */
  readonly atHost?: HostedRepo & { readonly caCertificate?: string };
  /**
   * Its server runs in the cluster, with a host key that Terraform generates.
   * @internal
   */
  readonly inCluster?: { readonly namespace: string; readonly name: string };
}

export const DEFAULT_BRANCH = 'main';
/** Where the tree is, both on disk and in the repository. */
export const DEFAULT_TREE = 'gitops';

/** What two spellings of one repository's URL have in common. */
export function repoKey({ url }: Pick<GitUrl, 'url'>): string {
  return url.replace(/\.git$/, '');
}

/** A DNS label for a repository other than the cluster's own. */
export function repoLabel(repo: GitUrl): string {
  const key = repoKey(repo);
  return `${toDnsLabel(key.slice(key.lastIndexOf('/') + 1), 30)}-${shortHash(key)}`;
}

/** The private key of an SSH repository, as a key of a Secret. */
export function privateKeyEntry(repo: RepoPlan): SecretEntry {
  if (repo.credentials?.type !== 'privateKey') return { from: 'generatedKey', repo };
  return {
    ...repo.credentials.privateKey,
    form: 'pem',
    // A host's API and the server in the cluster get the public half from Terraform, so both halves move together.
    keyOf: (repo.hosted ?? repo.inCluster) && repo,
    mustMatch: {
      pattern: '^-----BEGIN [A-Z ]*PRIVATE KEY-----',
      message: `The key for ${repo.url} is not a private key in PEM or OpenSSH form. Pass the file without ".pub".`,
    },
  };
}

/** The host keys of SSH repositories, as a key of a Secret. */
export function knownHostsEntry(repos: readonly RepoPlan[]): SecretEntry {
  const text = [...new Set(repos.flatMap(({ knownHosts }) => knownHosts))].map((line) => `${line}\n`).join('');
  const own = repos.find(({ inCluster }) => inCluster);
  return own ? { from: 'knownHosts', text, host: own.host } : { from: 'text', text };
}

/** Undefined if Terraform has nothing to do for the repository itself. */
export function repositoryStackName({
  create,
  teams,
  owner,
  name,
}: Pick<HostedRepo, 'create' | 'teams' | 'owner' | 'name'>): string | undefined {
  return create || teams.length > 0 ? toDnsLabel(`repo-${owner}-${name}`, 200) : undefined;
}
