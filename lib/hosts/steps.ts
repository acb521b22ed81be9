// What the pipelines of all hosts run.

import { quote } from 'shell-quote';
import { HELM_VERSION } from '../model/charts/chart-pins';

/** If the install has failed, plain npx would fetch and run whatever has this name on npm. */
const KEELSON = 'npx --no -- keelson';

export const INSTALL_HELM = `curl --fail --silent --show-error --location "https://get.helm.sh/helm-v${HELM_VERSION}-linux-$(dpkg --print-architecture).tar.gz" | tar --extract --gzip --strip-components=1 --directory=/usr/local/bin --wildcards '*/helm'`;

/** `base` is a shell word for the commit that the change starts from. `step` is what comes before each command. */
export function checkSteps(base: string, step: string, rehearseFlags = ''): string {
  const indent = /^ */.exec(step)?.[0] ?? '';
  return `${step}npm ci
${indent}# A private chart needs its login here: the TF_VAR_ variable of its password, or "helm registry login".
${step}${KEELSON} lock --frozen
${step}npm test
${step}if [ -f sops.yaml ]; then ${KEELSON} secrets status --check; fi
${step}${KEELSON} synth --check --base ${base}
${indent}# To try each change on a real API server too, take the "#" off the next line.
${indent}# ${step.trimStart()}${KEELSON} rehearse --fetch --base ${base}${rehearseFlags}`;
}

/** A refused change is the one that most needs describing, so only an empty description fails. */
export const describeChange = (base: string, file: string): string =>
  `${KEELSON} diff ${base} --format markdown > ${file} || test -s ${file}`;

/** `body` is a JavaScript object in which `text` stands for the content of diff.md. */
export function postComment(body: string, authorization: string, url: string): string {
  const json = `node --print 'const text = fs.readFileSync("diff.md", "utf8"); JSON.stringify(${body})'`;
  return `${json} | curl --fail --silent --show-error --output /dev/null --header "Authorization: ${authorization}" --json @- "${url}"`;
}

/** A step that goes to the project, as the text of a YAML scalar. Empty at the top of the repository. */
export const enter = (folder: string, step: string): string =>
  folder && `\n${step}${JSON.stringify(`cd -- ${quote([folder])}`)}`;

/** For workflows in the syntax of GitHub Actions. */
export const workingDirectory = (folder: string): string =>
  folder &&
  `
    defaults:
      run:
        working-directory: ${JSON.stringify(folder.replaceAll('${{', "${{ '${{' }}"))}`;
