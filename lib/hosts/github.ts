import { HELM_VERSION } from '../model/charts/chart-pins';
import type { GitHost } from './host';
import { pageOf } from './host';
import { checkSteps, describeChange, workingDirectory } from './steps';

// Names of branches reach the shell only as variables.
const pipeline = (folder: string): string => `name: Keelson
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  check:
    runs-on: ubuntu-latest${workingDirectory(folder)}
    env:
      BASE: \${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: azure/setup-helm@v4
        with:
          version: v${HELM_VERSION}
${checkSteps('"$BASE"', '      - run: ', ' --format github')}
      - name: Describe the change
        # A refused change is the one that most needs describing.
        if: '!cancelled()'
        run: ${describeChange('"$BASE"', '"$RUNNER_TEMP/diff.md"')}
      - name: Comment
        # The token of a fork cannot comment.
        if: '!cancelled() && !github.event.pull_request.head.repo.fork'
        env:
          GH_TOKEN: \${{ github.token }}
          NUMBER: \${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/diff.md"
`;

export const github: GitHost = {
  type: 'github',
  title: 'GitHub',
  domain: 'github.com',
  knownHosts: [
    'github.com ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBEmKSENjQEezOmxkZMy7opKgwFB9nkt5YRrYMjNuG5N87uRgg6CLrbo5wAdT/y6v0mKV0U2w0WZ2YB/++Tpockg=',
    'github.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl',
    'github.com ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABgQCj7ndNxQowgcQnjshcLrqPEiiphnt+VTTvDP6mHBL9j1aNUkY4Ue1gvwnGLVlOhGeYrnZaMgRK6+PKCUXaDbC7qtbW8gIkhL7aGCsOr/C56SJMy/BCZfxd1nWzAOxSDPgVsmerOBYfNqltV9/hWCqBywINIR+5dIg6JTJ72pcEpEjcYgXkE2YEFXV1JHnsKgbLWNlhScqb2UmyRkQyytRLtL+38TGxkxCflmO+5Z8CSSNY7GidjMIZ7Q4zMjA2n1nGrlTDkzwDCsw+wqFPGQA179cnfGWOWRVruj16z6XyvxvjJwbz0wQZ75XK5tKSb7FNyeIEs4TT4jk+S4dhPeAUC5y+bDYirYgM4GC7uEnztnZyaVWQ7B381AK4Qdrwt51ZqExKbQpTUNn+EjqoTwvqNj4kqx5QUCI0ThS/YkOxJCXmPUWZbhjpCg56i+2aB6CmK2JGhn57K5mj0MNdBXA4/WnwH6XoPWJzK5Nyu2zB3nAZp+S5hpQs+p1vN1/wsjk=',
  ],
  repositoryPath: {
    pattern: /^\w[-\w]*\/[-\w.]{1,100}$/,
    cause: 'It does not name a GitHub repository.',
    fix: 'Write "owner/name", or paste its clone URL.',
  },
  keyPlace: (repo) => `as a deploy key at ${pageOf(repo)}/settings/keys`,
  automation: {
    by: 'terraform',
    token: 'GITHUB_TOKEN',
    appLogin: ['GITHUB_APP_ID', 'GITHUB_APP_INSTALLATION_ID', 'GITHUB_APP_PEM_FILE'],
    loginCheck: ['gh', 'auth', 'token'],
    advice: [
      [
        /deploy keys are disabled/i,
        'The organisation has deploy keys turned off, as new ones do. An owner can allow them under Settings, Deploy keys. Or give the GitRepo "credentials: GitCredentials.token(…)".',
      ],
    ],
  },
  pipeline: { file: '.github/workflows/keelson.yml', content: pipeline },
  isPage: (path) => path.split('/').length > 2,
};
