import type { GitHost } from './host';
import { pageOf } from './host';
import { checkSteps, describeChange, enter, INSTALL_HELM, postComment } from './steps';

const DOMAIN = 'bitbucket.org';
const [BASE, STEP] = ['"$BITBUCKET_PR_DESTINATION_COMMIT"', '            - '];
const COMMENTS =
  'https://api.bitbucket.org/2.0/repositories/$BITBUCKET_REPO_FULL_NAME/pullrequests/$BITBUCKET_PR_ID/comments';

const pipeline = (folder: string): string => `image: node:22
clone:
  depth: full
pipelines:
  pull-requests:
    '**':
      - step:
          name: Keelson
          script:${enter(folder, STEP)}
            - ${INSTALL_HELM}
${checkSteps(BASE, STEP)}
          # For the comment, set the secured variable COMMENT_TOKEN to an access token that may read pull requests.
          after-script:
            - cd "$BITBUCKET_CLONE_DIR"${enter(folder, STEP)}
            - ${describeChange(BASE, 'diff.md')}
            - cat diff.md
            - >-
              [ -z "$COMMENT_TOKEN" ] || ${postComment('{ content: { raw: text } }', 'Bearer $COMMENT_TOKEN', COMMENTS)}
`;

export const bitbucket: GitHost = {
  type: 'bitbucket',
  title: 'Bitbucket',
  domain: DOMAIN,
  knownHosts: [
    'bitbucket.org ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBPIQmuzMBuKdWeF4+a2sjSSpBK0iqitSQ+5BM9KhpexuGt20JpTVM7u5BDZngncgrqDMbWdxMWWOGtZ9UgbqgZE=',
    'bitbucket.org ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIazEu89wgQZ4bqs3d63QSMzYVa0MuJ2e2gKTKqu+UUO',
    'bitbucket.org ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABgQDQeJzhupRu0u0cdegZIa8e86EG2qOCsIsD1Xw0xSeiPDlCr7kq97NLmMbpKTX6Esc30NuoqEEHCuc7yWtwp8dI76EEEB1VqY9QJq6vk+aySyboD5QF61I/1WeTwu+deCbgKMGbUijeXhtfbxSxm6JwGrXrhBdofTsbKRUsrN1WoNgUa8uqN1Vx6WAJw1JHPhglEGGHea6QICwJOAr/6mrui/oB7pkaWKHj3z7d1IC4KWLtY47elvjbaTlkN04Kc/5LFEirorGYVbt15kAUlqGM65pk6ZBxtaO3+30LVlORZkxOh+LKL/BvbZ/iRNhItLqNyieoQj/uh/7Iv4uyH/cV/0b4WDSd3DptigWq84lJubb9t/DnZlrJazxyDCulTmKdOR7vs9gMTo+uoIrPSb8ScTtvw65+odKAlBj59dhnVp9zd7QUojOpXlL62Aw56U4oO+FALuevvMjiWeavKhJqlR7i5n9srYcrNV7ttmDw7kf/97P5zauIhxcjX+xHv4M=',
  ],
  repositoryPath: {
    pattern: /^~?\w[-\w.]*\/[-\w.]+$/,
    cause: 'It does not name a Bitbucket repository.',
    fix: 'Write "workspace/name", or paste its clone URL.',
  },
  // A server of your own is Bitbucket Data Center.
  urlsOf: (path, { host, sshPort }) => ({
    ssh: `ssh://git@${host.replace(/:\d+$/, '')}:${sshPort}/${path}.git`,
    https: `https://${host}/${host === DOMAIN ? '' : 'scm/'}${path}.git`,
  }),
  pathIn: ({ pathname, hostname }) =>
    hostname === DOMAIN ? pathname.slice(1) : pathname.replace(/^.*\/scm\/|^\//, ''),
  tokenUser: 'x-token-auth',
  keyPlace: (repo) =>
    repo.baseUrl === `https://${DOMAIN}/`
      ? `as an access key at ${pageOf(repo)}/admin/access-keys/`
      : `under Repository settings, Access keys at ${repo.baseUrl}projects/${repo.owner}/repos/${repo.name}`,
  pipeline: { file: 'bitbucket-pipelines.yml', content: pipeline },
  isPage: (path) => path.split('/').length > 2,
};
