import { OWNER, type Gitea } from './gitea';
import type { Lab } from './lab';
import { bareKey, Refusal, startMockServer } from './mock-server';
import type { Certificate } from './tls';

export const GITHUB_TOKEN = 'lab-github-token';

interface Options {
  /** Organisations, each with the slugs of its teams. */
  organisations?: Record<string, string[]>;
  /** Repositories and deploy keys are also created here, so that the keys really open something. */
  gitea?: Gitea;
  /** Answer as api.github.com does, not as an Enterprise server. */
  gitHubCom?: boolean;
}

/** The routes of the GitHub REST API that the provider calls. The token belongs to the user OWNER. */
export async function startGitHub(lab: Lab, tls: Certificate, { organisations = {}, gitea, gitHubCom }: Options = {}) {
  const repos = new Map<string, any>();
  const keys = new Map<string, any>();
  const access = new Map<string, string>();
  const teams = Object.entries(organisations).flatMap(([org, slugs]) => slugs.map((slug) => ({ org, slug })));
  const team = (index: number) => teams[index] && { id: index + 1, ...teams[index], name: teams[index].slug };
  const orgId = (org: string) => Object.keys(organisations).indexOf(org) + 1;
  let lastId = 0;

  async function create(owner: string, body: any) {
    const fullName = `${owner}/${body.name}`;
    if (repos.has(fullName)) throw new Error('name already exists on this account');
    await gitea?.createRepo(body.name);
    repos.set(fullName, {
      ...body,
      id: ++lastId,
      full_name: fullName,
      owner: { login: owner },
      default_branch: 'main',
    });
    return repos.get(fullName);
  }

  const api = gitHubCom ? '' : '/api/v3';
  const repo = `${api}/repos/([^/]+/[^/]+)`;
  const teamRepo = `${api}/organizations/\\d+/team/(\\d+)/repos/([^/]+/[^/]+)`;
  const server = await startMockServer(lab, tls, GITHUB_TOKEN, {
    [`GET ${api}/user`]: () => ({ login: OWNER }),
    [`GET ${api}/orgs/([^/]+)`]: ([org]) => (orgId(org) ? { id: orgId(org), login: org } : undefined),
    [`POST ${api}/user/repos`]: (_, body) => create(OWNER, body),
    [`POST ${api}/orgs/([^/]+)/repos`]: ([org], body) => create(org, body),
    [`GET ${repo}`]: ([name]) => repos.get(name),
    [`PATCH ${repo}`]: ([name], body) => Object.assign(repos.get(name), body),
    [`DELETE ${repo}`]: ([name]) => (repos.delete(name) ? null : undefined),
    [`(?:GET|DELETE) ${repo}/vulnerability-alerts`]: () => undefined,
    [`POST ${repo}/keys`]: async ([name], body) => {
      if (!repos.has(name)) return undefined;
      const key = bareKey(body.key);
      // A key opens one repository of the whole host.
      if ([...keys.values()].some((other) => other.key === key)) {
        const errors = [{ resource: 'PublicKey', code: 'custom', field: 'key', message: 'key is already in use' }];
        throw new Refusal(422, { message: 'Validation Failed', errors });
      }
      const id = ++lastId;
      const mirrored = await gitea?.addDeployKey(name.split('/')[1], `${body.title} ${id}`, body.key, body.read_only);
      keys.set(`${id}`, { ...body, key, id, repo: name, giteaId: mirrored?.id });
      return keys.get(`${id}`);
    },
    [`GET ${repo}/keys`]: ([name]) => repos.get(name) && [...keys.values()].filter((key) => key.repo === name),
    [`GET ${repo}/keys/(\\d+)`]: ([, id]) => keys.get(id),
    [`DELETE ${repo}/keys/(\\d+)`]: async ([name, id]) => {
      if (!keys.has(id)) return undefined;
      await gitea?.call('DELETE', `/api/v1/repos/${name}/keys/${keys.get(id).giteaId}`);
      keys.delete(id);
      return null;
    },
    [`GET ${api}/orgs/([^/]+)/teams/([^/]+)`]: ([org, slug]) =>
      team(teams.findIndex((other) => other.org === org && other.slug === slug)),
    [`GET ${api}/organizations/\\d+/team/(\\d+)`]: ([id]) => team(Number(id) - 1),
    [`PUT ${teamRepo}`]: ([id, name], { permission }) => (
      access.set(`${team(Number(id) - 1).slug} ${name}`, permission),
      null
    ),
    [`GET ${teamRepo}`]: ([id, name]) => {
      const permission = access.get(`${team(Number(id) - 1).slug} ${name}`);
      return (
        permission && {
          ...repos.get(name),
          role_name: permission,
          permissions: { pull: true, push: true, [permission]: true },
        }
      );
    },
    [`DELETE ${teamRepo}`]: ([id, name]) => (access.delete(`${team(Number(id) - 1).slug} ${name}`), null),
  });
  return { ...server, repos, keys, access };
}
