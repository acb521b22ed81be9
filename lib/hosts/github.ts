import { HELM_VERSION } from '../model/charts/chart-pins';
import { type GitHost, KEELSON } from './host';

// Names of branches reach the shell only as variables.
const workingDirectory = (folder: string): string => `
    defaults:
      run:
        working-directory: ${JSON.stringify(folder.replaceAll('${{', "${{ '${{' }}"))}`;

const pipeline = (folder: string): string => `name: Keelson
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  check:
    runs-on: ubuntu-latest${folder && workingDirectory(folder)}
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
      - run: npm ci
      # A private chart needs its login here: the TF_VAR_ variable of its password, or "helm registry login".
      - run: ${KEELSON} lock --frozen
      - run: npm test
      - run: if [ -f sops.yaml ]; then ${KEELSON} secrets status --check; fi
      - run: ${KEELSON} synth --check --base "$BASE"
      # To try each change on a real API server too, take the "#" off the next line.
      # - run: ${KEELSON} rehearse --fetch --base "$BASE" --format github
      - name: Describe the change
        # A refused change is the one that most needs describing.
        if: '!cancelled()'
        run: ${KEELSON} diff "$BASE" --format markdown > "$RUNNER_TEMP/diff.md" || test -s "$RUNNER_TEMP/diff.md"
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
  tokens: ['GITHUB_TOKEN', 'GITHUB_APP_ID'],
  loginCheck: ['gh', 'auth', 'token'],
  pipeline: { file: '.github/workflows/keelson.yml', content: pipeline },
  isPage: (path) => path.split('/').length > 2,
};
