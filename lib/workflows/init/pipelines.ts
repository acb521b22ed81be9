// What runs on a pull request. Names of branches reach the shell only as variables.

import { quote } from 'shell-quote';

// Where the install has failed, plain npx would fetch and run whatever has this name on npm.
const KEELSON = 'npx --no -- keelson';

const workingDirectory = (folder: string): string => `
    defaults:
      run:
        working-directory: ${JSON.stringify(folder.replaceAll('${{', "${{ '${{' }}"))}`;

const github = (folder: string): string => `name: Keelson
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
      - run: npm ci
      - run: npm test
      - run: if [ -f sops.yaml ]; then ${KEELSON} secrets status --check; fi
      - run: ${KEELSON} synth --check --base "$BASE"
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

const enter = (folder: string): string => folder && `\n    - ${JSON.stringify(`cd -- ${quote([folder])}`)}`;

const gitlab = (folder: string): string => `keelson:
  image: node:22
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: '0'
  script:${enter(folder)}
    - npm ci
    - npm test
    - if [ -f sops.yaml ]; then ${KEELSON} secrets status --check; fi
    - ${KEELSON} synth --check --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
  # For the comment, set the CI variable COMMENT_TOKEN to a project token with the scope "api".
  after_script:${enter(folder)}
    - ${KEELSON} diff "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format markdown | tee diff.md || test -s diff.md
    - >-
      [ -z "$COMMENT_TOKEN" ] || curl --fail --silent --show-error --header "PRIVATE-TOKEN: $COMMENT_TOKEN"
      --data-urlencode body@diff.md "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
`;

/** `content` takes the way from the top of the repository to the project, which may be empty. */
export const PIPELINES = {
  github: { file: '.github/workflows/keelson.yml', content: github },
  gitlab: { file: '.gitlab-ci.yml', content: gitlab },
};
