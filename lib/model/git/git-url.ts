import { isProblem, type Problem } from '../findings/finding';

/** A Git URL in the one form that every engine accepts. */
export interface GitUrl {
  readonly url: string;
  readonly protocol: 'ssh' | 'https' | 'http';
  /** @internal */
  readonly host: string;
  /**
   * Absent for the protocol's default.
   * @internal
   */
  readonly port?: number;
}

const FORMS = 'Write it as ssh://git@host/group/repo.git, git@host:group/repo.git or https://host/group/repo.git.';
const SCP_FORM = /^(?:(?<user>[^@/:]+)@)?(?<host>\[[0-9a-f:]+\]|[^@/:[\]]+):(?<path>.+)$/i;
const BRACKETED_PORT_FORM = /^\[(?<authority>[^\]/]*[@.][^\]/]*:\d+)\]:\/?(?<path>.+)$/;

function withScheme(text: string): string | Problem {
  const bracketed = BRACKETED_PORT_FORM.exec(text)?.groups;
  if (bracketed) return `ssh://${bracketed.authority ?? ''}/${bracketed.path ?? ''}`;
  // People put ssh:// in front of the colon form, which leaves a path where the port belongs.
  const bare = /^ssh:\/\/([^@/]+@)?[^/:@[]+:(?!\d+\/)[^@]*$/.test(text) ? text.slice('ssh://'.length) : text;
  if (bare.includes('://')) return bare;
  const { user = 'git', host, path } = SCP_FORM.exec(bare)?.groups ?? {};
  if (host === undefined || path === undefined) return { cause: 'It is not a Git URL.', fix: FORMS };
  const port = /^(\d+)\//.exec(path)?.[1];
  if (port === undefined) return `ssh://${user}@${host}/${path.replace(/^\//, '')}`;
  return {
    cause: `Is ${port} a port or a folder?`,
    fix: `Write ssh://${user}@${host}:${path} for a port, or ssh://${user}@${host}/${path} for a folder.`,
  };
}

/** Takes a URL in any form that a host's clone button gives. */
export function parseGitUrl(text: string): GitUrl | Problem {
  const full = withScheme(text.trim().replace(/^git clone\s+/, ''));
  if (typeof full !== 'string') return full;
  const parsed = URL.canParse(full) ? new URL(full) : undefined;
  const path = parsed?.pathname.replace(/\/+$/, '');
  if (
    !parsed?.hostname ||
    !path ||
    parsed.search ||
    parsed.hash ||
    /\s/.test(full) ||
    parsed.hostname.startsWith('-')
  ) {
    return { cause: 'It is not a Git URL.', fix: FORMS };
  }
  const protocol = parsed.protocol.slice(0, -1);
  if (protocol !== 'ssh' && protocol !== 'https' && protocol !== 'http') {
    return { cause: `The engines cannot fetch over ${protocol}.`, fix: FORMS };
  }
  if (parsed.password) {
    return {
      cause: 'The URL contains a password, which would be committed.',
      fix: 'Move the password to "credentials".',
    };
  }
  const host = parsed.hostname.toLowerCase();
  const port = parsed.port && !(protocol === 'ssh' && parsed.port === '22') ? Number(parsed.port) : undefined;
  // Over HTTP a user name is the cloning person's, or a token. Neither belongs in Git.
  const user = protocol === 'ssh' ? `${parsed.username || 'git'}@` : '';
  return { url: `${protocol}://${user}${host}${port ? `:${port}` : ''}${path}`, protocol, host, port };
}

/** The host and path, which stay the same over SSH and HTTPS. Text that is no Git URL stays as it is. */
export function repositoryLocation(text: string): string {
  const address = parseGitUrl(text);
  return isProblem(address) ? text : address.host + new URL(address.url).pathname.toLowerCase().replace(/\.git$/, '');
}

/** What all spellings of one repository's address have in common. Mirrors of it usually keep the path. */
export function repositoryIdentity(url: string): string {
  const bare = url.toLowerCase().replace(/(\.git)?\/*$/, '');
  return bare.split(/[/:]/).slice(-2).join('/');
}
