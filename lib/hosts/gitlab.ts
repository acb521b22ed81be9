import type { GitHost } from './host';
import { pageOf } from './host';
import { checkSteps, describeChange, enter, INSTALL_HELM } from './steps';

const [BASE, STEP] = ['"$CI_MERGE_REQUEST_DIFF_BASE_SHA"', '    - '];

const pipeline = (folder: string): string => `keelson:
  image: node:22
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: '0'
  script:${enter(folder, STEP)}
    - ${INSTALL_HELM}
${checkSteps(BASE, STEP)}
  # For the comment, set the CI variable COMMENT_TOKEN to a project token with the scope "api".
  after_script:${enter(folder, STEP)}
    - ${describeChange(BASE, 'diff.md')}
    - cat diff.md
    - >-
      [ -z "$COMMENT_TOKEN" ] || curl --fail --silent --show-error --header "PRIVATE-TOKEN: $COMMENT_TOKEN"
      --data-urlencode body@diff.md "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
`;

export const gitlab: GitHost = {
  type: 'gitlab',
  title: 'GitLab',
  domain: 'gitlab.com',
  knownHosts: [
    'gitlab.com ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBFSMqzJeV9rUzU4kWitGjeR4PWSa29SPqJ1fVkhtj3Hw9xjLVXVYrU9QlYWrOLXBpQ6KWjbjTDTdDkoohFzgbEY=',
    'gitlab.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAfuCHKVTjquxvt6CM6tdG4SLp1Btn/nOeHHE5UOzRdf',
    'gitlab.com ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQCsj2bNKTBSpIYDEGk9KxsGh3mySTRgMtXL583qmBpzeQ+jqCMRgBqB98u3z++J1sKlXHWfM9dyhSevkMwSbhoR8XIq/U0tCNyokEi/ueaBMCvbcTHhO7FcwzY92WK4Yt0aGROY5qX2UKSeOvuP4D6TPqKF1onrSzH9bx9XUf2lEdWT/ia1NEKjunUqu1xOB/StKDHMoX4/OKyIzuS0q/T1zOATthvasJFoPrAjkohTyaDUz2LN5JoH839hViyEG82yB+MjcFV5MU3N1l1QL3cVUCh93xSaua1N85qivl+siMkPGbO5xR/En4iEY6K2XPASUEMaieWVNTRCtJ4S8H+9',
  ],
  repositoryPath: {
    pattern: /^\w[-\w.]*(\/\w[-\w.]*)+$/,
    cause: 'It does not name a GitLab project.',
    fix: 'Write "user/name" or "group/subgroup/name", or paste its clone URL.',
  },
  keyPlace: (repo) => `under "Deploy keys" at ${pageOf(repo)}/-/settings/repository`,
  automation: { by: 'terraform', token: 'GITLAB_TOKEN' },
  pipeline: { file: '.gitlab-ci.yml', content: pipeline },
  // GitLab has subgroups, and keeps these names for its pages.
  isPage: (path) => /^[^/]*\/.*\/(-|tree|blob)(\/|$)/.test(path),
};
