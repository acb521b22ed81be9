import { OWNER } from './gitea';
import type { Lab } from './lab';
import { bareKey, Refusal, startMockServer } from './mock-server';
import type { Certificate } from './tls';

export const GITLAB_TOKEN = 'lab-gitlab-token';

/** The routes of the GitLab REST API that the provider calls. The token belongs to the user OWNER. */
export async function startGitLab(lab: Lab, tls: Certificate, groups: string[]) {
  const projects: any[] = [];
  const keys = new Map<string, any>();
  const find = (id: string) => projects.find((project) => [`${project.id}`, project.path_with_namespace].includes(id));
  const namespace = (id?: number) => ({ id: id ?? 1000, full_path: id ? groups[id - 1] : OWNER });
  const placeOf = (project: string, key: string) => `${find(project)?.path_with_namespace} ${key}`;
  let lastKeyId = 0;

  /** A key that the project has comes back unchanged, and a key of another project is shared with this one. */
  function addKey(project: string, { key, title, can_push = false }: any) {
    const known = [...keys.values()].find((other) => bareKey(other.key) === bareKey(key));
    if (known && known.key !== key.trim())
      throw new Refusal(400, { message: { 'deploy_key.fingerprint_sha256': ['has already been taken'] } });
    const record = known ?? { id: ++lastKeyId, key: key.trim(), title };
    const place = placeOf(project, record.id);
    if (!keys.has(place)) keys.set(place, { ...record, project, can_push });
    return keys.get(place);
  }

  const project = '/api/v4/projects/([^/]+)';
  const server = await startMockServer(lab, tls, GITLAB_TOKEN, {
    'GET /api/v4/user': () => ({ id: 1, username: OWNER }),
    'GET /api/v4/(?:version|metadata)': () => ({ version: '17.0.0', enterprise: false }),
    'GET /api/v4/groups/([^/]+)': ([path]) => (groups.includes(path) ? namespace(groups.indexOf(path) + 1) : undefined),
    'POST /api/v4/projects': (_, body) => {
      const owner = namespace(body.namespace_id);
      const created = {
        ...body,
        id: projects.length + 1,
        namespace: owner,
        path_with_namespace: `${owner.full_path}/${body.path}`,
      };
      projects.push({ ...created, import_status: 'none', default_branch: 'main', empty_repo: true });
      return projects.at(-1);
    },
    [`GET ${project}`]: ([id]) => find(id),
    [`PUT ${project}`]: ([id], body) => Object.assign(find(id), body),
    [`GET ${project}/(?:push_rule|repository/branches/main|protected_branches/main)`]: () => undefined,
    [`POST ${project}/deploy_keys`]: ([id], body) => find(id) && addKey(find(id).path_with_namespace, body),
    [`GET ${project}/deploy_keys/(\\d+)`]: ([id, key]) => keys.get(placeOf(id, key)),
    [`PUT ${project}/deploy_keys/(\\d+)`]: ([id, key], body) =>
      keys.has(placeOf(id, key)) ? Object.assign(keys.get(placeOf(id, key)), body) : undefined,
    [`DELETE ${project}/deploy_keys/(\\d+)`]: ([id, key]) => (keys.delete(placeOf(id, key)) ? null : undefined),
  });
  return { ...server, projects, keys };
}
