import { HELM_VERSION } from '../model/charts/chart-pins';
import type { GitHost } from './host';
import { checkSteps, describeChange, postComment } from './steps';

const DOMAIN = 'dev.azure.com';
/** A pull request is built as a merge, whose first parent is the target branch. */
const BASE = 'HEAD^1';
const THREADS =
  '$SYSTEM_COLLECTIONURI$SYSTEM_TEAMPROJECTID/_apis/git/repositories/$BUILD_REPOSITORY_ID/pullRequests/$SYSTEM_PULLREQUEST_PULLREQUESTID/threads?api-version=7.1';

const pipeline = (
  folder: string,
): string => `# Azure Repos runs this on pull requests once you add it to the branch's policies, under "Build validation".
trigger: none
pool:
  vmImage: ubuntu-latest
variables:
  FOLDER: ${JSON.stringify(folder || '.')}
steps:
  - checkout: self
    fetchDepth: 0
  - task: UseNode@1
    inputs:
      version: 22.x
  - task: HelmInstaller@1
    inputs:
      helmVersionToInstall: ${HELM_VERSION}
  - bash: |
      set -e
${checkSteps(BASE, '      ')}
    displayName: Check
    workingDirectory: $(FOLDER)
  # For the comment, give the project's build service the permission "Contribute to pull requests".
  - bash: |
      set -e
      ${describeChange(BASE, 'diff.md')}
      ${postComment('{ status: "closed", comments: [{ content: text }] }', 'Bearer $TOKEN', THREADS)}
    displayName: Describe the change
    condition: succeededOrFailed()
    workingDirectory: $(FOLDER)
    env:
      TOKEN: $(System.AccessToken)
`;

export const azureDevOps: GitHost = {
  type: 'azureDevOps',
  title: 'Azure DevOps',
  domain: DOMAIN,
  aliases: /^ssh\.dev\.azure\.com$|\.visualstudio\.com$/,
  knownHosts: [
    'ssh.dev.azure.com ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQC7Hr1oTWqNqOlzGJOfGJ4NakVyIzf1rXYd4d7wo6jBlkLvCA4odBlL0mDUyZ0/QUfTTqeu+tm22gOsv+VrVTMk6vwRU75gY/y9ut5Mb3bR5BV58dKXyq9A9UeB5Cakehn5Zgm6x1mKoVyf+FFn26iYqXJRgzIZZcZ5V6hrE0Qg39kZm4az48o0AUbf6Sp4SLdvnuMa2sVNwHBboS7EJkm57XQPVU3/QpyNLHbWDdzwtrlS+ez30S3AdYhLKEOxAG8weOnyrtLJAUen9mTkol8oII1edf7mWWbWVf0nBmly21+nZcmCTISQBtdcyPaEno7fFQMDD26/s0lfKob4Kw8H',
    'vs-ssh.visualstudio.com ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQC7Hr1oTWqNqOlzGJOfGJ4NakVyIzf1rXYd4d7wo6jBlkLvCA4odBlL0mDUyZ0/QUfTTqeu+tm22gOsv+VrVTMk6vwRU75gY/y9ut5Mb3bR5BV58dKXyq9A9UeB5Cakehn5Zgm6x1mKoVyf+FFn26iYqXJRgzIZZcZ5V6hrE0Qg39kZm4az48o0AUbf6Sp4SLdvnuMa2sVNwHBboS7EJkm57XQPVU3/QpyNLHbWDdzwtrlS+ez30S3AdYhLKEOxAG8weOnyrtLJAUen9mTkol8oII1edf7mWWbWVf0nBmly21+nZcmCTISQBtdcyPaEno7fFQMDD26/s0lfKob4Kw8H',
  ],
  repositoryPath: {
    pattern: /^[^/:]+(\/(?!_)[^/:]+){2,}$/,
    cause: 'It does not name a repository of Azure DevOps.',
    fix: 'Write "organisation/project/name", or paste its clone URL.',
  },
  urlsOf(given, { host, sshPort }) {
    // The name of a project may have spaces.
    const path = given.replaceAll(' ', '%20');
    const inProject = path.replace(/\/(?=[^/]*$)/, '/_git/');
    const ssh = host === DOMAIN ? `ssh.${DOMAIN}/v3/${path}` : `${host.replace(/:\d+$/, '')}:${sshPort}/${inProject}`;
    return { ssh: `ssh://git@${ssh}`, https: `https://${host}/${inProject}` };
  },
  pathIn({ protocol, hostname, pathname }) {
    const organisation = protocol === 'ssh:' ? undefined : /^(.*)\.visualstudio\.com$/.exec(hostname)?.[1];
    const parts = pathname.replace(organisation ? /^\/(DefaultCollection\/)?/ : /^\/(v3\/)?/, '').split('/');
    const path = [organisation ?? [], parts].flat().filter((part) => part !== '_git');
    // The address leaves out a project that has the name of its repository.
    return (path.length === 2 && parts.includes('_git') ? [...path, path[1]] : path).join('/');
  },
  keyAlgorithm: 'rsa-4096',
  keyPlace: ({ baseUrl, owner }) =>
    `to a user who can only read the repository, at ${baseUrl}${owner.replace(/\/[^/]*$/, '')}/_usersSettings/keys. Azure DevOps has no keys for a single repository`,
  pipeline: { file: 'azure-pipelines.yml', content: pipeline },
  isPage: (path) => /\/_git\/[^/]+\/|\/_(?!git\/)/.test(path),
};
