import { holdsObjects, type Texts } from '../io/source/texts';
import { groupsOfChart, lacksKind } from '../model/charts/known-charts';
import type { Ref } from '../model/kubernetes/ref';
import { wordPattern } from '../model/text/names';
import { isGuide } from '../model/text/unused-paths';
import { projectOf } from '../pipeline/rules/gaps';

// Whether a script, a guide or a Terraform file tells somebody to make an object.

/** How a script, a guide or a Terraform file makes an object. */
const CREATES =
  /\bcreate +(secret|configmap|cm|namespace|ns|serviceaccount|sa)\b|\bkubernetes_(secret|config_map|namespace)|kubernetes\.core\.k8s|\bkind["']?: *["']?(Secret|ConfigMap|Namespace)\b|\bkubeseal\b|\bproj create\b|"(helm_release|argocd_project)"/;

const CREATES_BY_VARIABLE = /\bcreate +(secret \S+|configmap|cm) +["']?[$<{]/;

/** A command or an object that makes a namespace. A command that only works in one does not count. */
const MAKES_NAMESPACE =
  /^.*(\bcreate +(ns|namespace)\b|--create-namespace).*|\bkind["']?: *["']?Namespace\b[^]{0,200}?\bname["']?:.*/gim;
const OPTION_FOR_NAMESPACE =
  /\bkubernetes_namespace|\bcreate_?namespace\b(?!\W+false)|\bkind["']? *= *"Namespace"|\bkind: *Namespace\b/i;

/** Of the releases in such a Helmfile, a script applies only the CRDs. */
export const ONLY_CRDS = /crds\.ya?ml/;

const K3S = /\bk3[sd]\b|^kind: HelmChartConfig\s[^]{0,80}\bname: traefik$/im;

const WITHOUT_TRAEFIK = /(?<!\b(no|not|never|without)\W{1,12})\b(disable|no-deploy)\b[-\s\w=:,"'[]{0,80}\btraefik\b/i;

const MAY_INSTALL = /helm (install|upgrade)|"helm_release"|chartname:|cilium install|kubectl (apply|create|kustomize)/;

const INSTALLED_CHART =
  /\bhelm (?:install|upgrade)\b.{0,300}? \S{1,200}\/([a-z][-a-z\d]+)(?=[\s"])|\bchart *= *"([a-z][-a-z\d]+)"|\bchartname: [-\w]+\/([-a-z\d]+)|\b(cilium) install\b/g;

const INSTALLED_ADDRESS =
  /\b(?:kubectl (?:apply|create|kustomize)|helm (?:install|upgrade))\b.{0,200}?\b((?:https|oci):\/\/\S+)/g;

const RELEASE_NAME = /(?:- name:|\breleaseName:|\bhelm (?:install|upgrade)(?: --install)?) +["']?([a-z][-a-z\d]+)/g;

/** A shell continues a line after a backslash, and PowerShell after a backtick. */
export const withCommandsOnOneLine = (text: string): string => text.replace(/\\\r?\n| `\r?\n(?= )/g, ' ');

const capturesOf = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].flatMap((match) => match.slice(1).filter(Boolean));

const BY_HAND =
  /\b(manual(ly|mente)?|by hand|out[- ]of[- ]band|provision|beforehand|imperatively|(with|via|using) kubectl|kubectl (create|apply)|create secret|(not|never) (in |committed to )?git)\b/i;

export const BY_ENGINE = /\b(flux|argo|gitops|reconcil|this repo)/i;
const OUTSIDE_GIT = /\b(terraform|(open)?tofu|pulumi|ansible)\b/i;

export const APPLIES =
  /(\b(kubectl|oc|k|kc)|\$\{?\w+\}?"?)( \S+){0,4} (apply|create|replace) (?!.*--dry-run(=server|[^|\n]*$))/m;

/** How many characters a step of a script, or a comment, reaches. */
const REACH = 400;

/** People keep Secrets out of Git on purpose, and say so in more ways than can be listed. So any guide that has the name counts. */
export function tellsOfSecret({ name = '' }: Ref, file: string, text: string): boolean {
  if (!/[-.]/.test(name)) return false;
  if (isGuide(file) && new RegExp(wordPattern(name)).test(text)) return true;
  const parts = text.split(new RegExp(`${name.replace(/\W/g, '\\$&')}(?![-\\w])`));
  const places = parts
    .slice(1)
    .map((after, index) => `${parts[index]?.slice(-REACH) ?? ''}${name}${after.slice(0, REACH)}`);
  const heading = holdsObjects(file, text) ? (/^(#.*\n|---\n)*/.exec(text)?.[0] ?? '') : '';
  const saysByHand = (place: string): boolean =>
    !isGuide(file) && BY_HAND.test(place.match(/(?<=^|\s)#.*/gm)?.join(' ') ?? '');
  return (
    (/\bsecrets?\b/i.test(heading) && saysByHand(heading)) ||
    places.some((place) => saysByHand(place) || (!holdsObjects(file, text) && APPLIES.test(place)))
  );
}

/** A comment or a guide names the object, and says right there that Terraform or a person makes it. */
export function tellsOfMaker({ kind = '', name = '' }: Ref, file: string, text: string): boolean {
  const [word, sort] = [wordPattern(name), kind === 'Namespace' ? '(namespaces?|ns)' : wordPattern(kind)];
  const namesIt = new RegExp(`[\`'"]${word}[\`'"]|${word} ${sort}\\b`, 'i');
  const sentences = isGuide(file) ? text.split(/\.\s|\n\s*\n|\n(?=\s*[-*|#`])/) : (text.match(/(?<=^|\s)#.*/gm) ?? []);
  return sentences.some(
    (one) =>
      namesIt.test(one) &&
      new RegExp(`\\b${sort}\\b`, 'i').test(one) &&
      (OUTSIDE_GIT.test(one) || (BY_HAND.test(one) && !BY_ENGINE.test(one) && !/\b(never|not|no|don't)\b/i.test(one))),
  );
}

const namespaceCommands = (text: string): string =>
  withCommandsOnOneLine(text).match(MAKES_NAMESPACE)?.join('\n') ?? '';

export const createsNamespace = (name: string, text: string): boolean =>
  new RegExp(wordPattern(name)).test(namespaceCommands(text));

/** A namespace often has an everyday word for its name, so the command must have that name or a variable. */
function mayCreateNamespace(name: string, file: string, text: string): boolean {
  if (createsNamespace(name, text)) return true;
  const [word, hasVariable] = [wordPattern(name), /[$<{%]/.test(namespaceCommands(text))];
  return isGuide(file)
    ? hasVariable && new RegExp(`(\\bfor \\w+ in\\b.*|=["']?)${word}`).test(text)
    : hasVariable || OPTION_FOR_NAMESPACE.test(text.replace(MAKES_NAMESPACE, ''));
}

/** Nearly every guide creates a Secret or a namespace, which says nothing about its other names. */
export function mayCreate({ kind = '', name = '' }: Ref, file: string, text: string): boolean {
  if (kind === 'Namespace') return mayCreateNamespace(name, file, text);
  if (kind === 'AppProject' && isGuide(file))
    return new RegExp(`\\b(proj create|AppProject\\b[^]{0,80}\\bname:) +["']?${wordPattern(name)}`).test(text);
  if (/^(Secret|ConfigMap)$/.test(kind) && isGuide(file) && !CREATES_BY_VARIABLE.test(text))
    return new RegExp(
      `(${CREATES.source})[^]{0,300}${wordPattern(name)}|${wordPattern(name)}[^]{0,200}\\bkubeseal\\b`,
    ).test(text);
  if (/^(Secret|ConfigMap|ServiceAccount|AppProject)$/.test(kind)) return CREATES.test(text);
  const snake = kind.replace(/(?<=[a-z])[A-Z]/g, '_$&');
  const source = /^(Git|Helm|OCI)Repository$/.exec(kind)?.[1];
  const command =
    source === undefined ? '' : `|flux create source ${source}${source === 'Git' ? '|flux bootstrap' : ''}`;
  // Without "metadata" after it, the kind is that of a reference. A guide has many examples, so the name must follow.
  const named = isGuide(file) ? `[^]{0,80}\\bname: *["']?${wordPattern(name)}` : '';
  return new RegExp(
    `\\bkind["']? *[:=] *["']?${kind}\\b(?=[^]{0,120}\\bmetadata\\b${named})|\\b(kubectl|oc)\\b.* create +${kind}\\b|kubernetes_${snake}(_v1)?"${kind === 'HelmRepository' ? '' : '|"helm_release"'}${command}`,
    'i',
  ).test(text);
}

/** A chart names its Services after the release. */
export function hasReleaseFor({ name = '', namespace = '' }: Ref, text: string): boolean {
  const releases = /\b(helm|chart|releaseName)/i.test(text) ? capturesOf(text, RELEASE_NAME) : [];
  return releases.some((release) => name.startsWith(`${release}-`)) && text.includes(namespace);
}

/** A copy of a chart's values has commented examples of every kind. A comment with a command is an instruction. */
export const withoutYamlComments = (file: string, text: string): string =>
  /\.ya?ml$/.test(file) ? text.replace(/^[ \t]*#(?!.*\b(kubectl|kubeseal)\b).*/gm, '') : text;

/** A guide, a script or a Terraform file that installs the kind, or a chart that is named like the storage class. */
export function installedByHand({ group, kind = '', name }: Ref, texts: Texts): string | undefined {
  const brings = (chart: string): boolean =>
    name === undefined
      ? (groupsOfChart({ name: chart, repository: '' })?.includes(group) ?? group.split('.').includes(chart)) &&
        !lacksKind(chart, kind)
      : name.startsWith(chart);
  // An address has the name of its project, as the API group does. Argo's projects share theirs.
  const project = projectOf(group);
  const isOfProject = (address: string): boolean =>
    name === undefined && !/^(argoproj|github|.{0,3})$/.test(project) && address.includes(project);
  return texts.find(MAY_INSTALL).find((file) => {
    const text = withCommandsOnOneLine(texts.all.get(file) ?? '');
    return capturesOf(text, INSTALLED_CHART).some(brings) || capturesOf(text, INSTALLED_ADDRESS).some(isOfProject);
  });
}

/** k3s installs Traefik and a controller for Helm charts by itself. */
export function comesWithK3s({ group }: Ref, texts: Texts): boolean {
  return (
    /^(traefik\.(io|containo\.us)|(helm|k3s)\.cattle\.io)$/.test(group) &&
    texts.find(K3S).length > 0 &&
    (group.endsWith('cattle.io') || texts.find(WITHOUT_TRAEFIK).length === 0)
  );
}
