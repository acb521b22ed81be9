import type { GitHost } from './host';
import { pageOf } from './host';
import { checkSteps, describeChange, INSTALL_HELM, postComment, workingDirectory } from './steps';

const BASE = '"$BASE"';

/** Forgejo has the same workflows, but other names for its runners. */
export const workflow =
  (runner: string) =>
  (folder: string): string => `name: Keelson
on: pull_request
jobs:
  check:
    # The label of one of your runners.
    runs-on: ${runner}
    container:
      image: node:22${workingDirectory(folder)}
    env:
      BASE: \${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: ${INSTALL_HELM}
${checkSteps(BASE, '      - run: ')}
      - name: Describe the change
        if: always()
        run: ${describeChange(BASE, 'diff.md')}
      - name: Comment
        # The token of a fork cannot comment.
        if: always() && !github.event.pull_request.head.repo.fork
        env:
          TOKEN: \${{ github.token }}
          NUMBER: \${{ github.event.pull_request.number }}
        run: >-
          ${postComment('{ body: text }', 'token $TOKEN', '$GITHUB_SERVER_URL/api/v1/repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments')}
`;

export const gitea: GitHost = {
  type: 'gitea',
  title: 'Gitea',
  domain: 'gitea.com',
  knownHosts: [],
  repositoryPath: {
    pattern: /^\w[-\w.]*\/[-\w.]{1,100}$/,
    cause: 'It does not name a repository.',
    fix: 'Write "owner/name", or paste its clone URL.',
  },
  keyPlace: (repo) => `as a deploy key at ${pageOf(repo)}/settings/keys`,
  automation: { by: 'api', token: 'GITEA_TOKEN' },
  pipeline: { file: '.gitea/workflows/keelson.yml', content: workflow('ubuntu-latest') },
  isPage: (path) => path.split('/').length > 2,
};
