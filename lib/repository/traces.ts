import { posix } from 'node:path';
import { kustomizationIn } from '../io/source/stage';
import { holdsObjects, Texts } from '../io/source/texts';
import { groupsOfChart } from '../model/charts/known-charts';
import type { Trace } from '../model/cluster/stages';
import { collecting } from '../model/findings/finding';
import type { Manifest } from '../model/kubernetes/manifest';
import { toObjects } from '../model/kubernetes/objects';
import type { Ref } from '../model/kubernetes/ref';
import { isNeverRun, isSetAside } from '../model/text/unused-paths';
import { objectProvides } from '../pipeline/order/provides';
import { isKustomizationFile } from './mentions';
import type { OpenRepository } from './open';
import { INSTALLERS } from './outside-git';

// What the rest of a repository says about an object that a cluster needs and lacks.

/** How a script, a guide or a Terraform file makes an object. */
const CREATES =
  /\bcreate +(secret|configmap|cm|namespace|ns|serviceaccount|sa)\b|\bkubernetes_(secret|config_map|namespace)|kubernetes\.core\.k8s|\bkind["']?: *["']?(Secret|ConfigMap|Namespace)\b|\bkubeseal\b|\bproj create\b|"(helm_release|argocd_project)"/;

const NAMESPACES_IN_GUIDE =
  /(?<=(?:\bcreate +(?:ns|namespace)|\s-n|--namespace|\bkind: *Namespace\b[^]{0,80}\bname:|\bfor \w+ in\b.{0,200})[ =]["']?)[-a-z\d]+/g;

const K3S = /\bk3[sd]\b/i;

const INSTALLED_CHART =
  /(?<=helm (?:install|upgrade)\b.*? \S+\/|\bchart *= *")[a-z][-a-z\d]+(?=[\s"])|\bcilium(?= install\b)/g;

const INSTALLED_ADDRESS =
  /(?<=\b(?:kubectl (?:apply|create|kustomize)|helm (?:install|upgrade))\b.{0,200})\b(?:https|oci):\/\/\S+/g;

/** Nearly every guide creates a Secret or a namespace, which says nothing about its other names. */
function mayCreate({ kind = '', name = '' }: Ref, file: string, text: string): boolean {
  // A namespace often has an everyday word for its name.
  if (kind === 'Namespace' && file.endsWith('.md'))
    return CREATES.test(text) && text.match(NAMESPACES_IN_GUIDE)?.includes(name) === true;
  if (/^(Secret|ConfigMap|Namespace|ServiceAccount|AppProject)$/.test(kind)) return CREATES.test(text);
  const snake = kind.replace(/(?<=[a-z])[A-Z]/g, '_$&');
  const command = kind.endsWith('Repository') ? '|flux (create source|bootstrap)' : '';
  // Without "metadata" after it, the kind is that of a reference.
  return new RegExp(
    `\\bkind["']? *[:=] *["']?${kind}\\b(?=[^]{0,120}\\bmetadata\\b)|\\bcreate +${kind}\\b|kubernetes_${snake}(_v1)?"${kind === 'HelmRepository' ? '' : '|"helm_release"'}${command}`,
    'i',
  ).test(text);
}

/** A copy of a chart's values has commented examples of every kind. A comment with a command is an instruction. */
const withoutYamlComments = (file: string, text: string): string =>
  /\.ya?ml$/.test(file) ? text.replace(/^[ \t]*#(?!.*\b(kubectl|kubeseal)\b).*/gm, '') : text;

function definitionIn({ kind, name, namespace }: Ref, file: string, texts: Texts): Manifest | undefined {
  const objects = texts
    .documentsIn(file)
    .flatMap((document) => collecting([], () => toObjects(document, { path: '' })) ?? []);
  const isIt = (ref: Ref): boolean =>
    ref.kind === kind && ref.name === name && (!ref.namespace || ref.namespace === namespace);
  return objects.find(({ manifest }) => objectProvides(manifest).some(isIt))?.manifest;
}

/** A guide, a script or a Terraform file that installs the kind, or a chart that is named like the storage class. */
function installedByHand({ group, name }: Ref, texts: Texts): string | undefined {
  const brings = (chart: string): boolean =>
    name === undefined
      ? groupsOfChart({ name: chart, repository: '' })?.includes(group) === true
      : name.startsWith(chart);
  // An address has the name of its project, as the API group does. Argo's projects share theirs.
  const project = group.replace(/(\.networking|\.storage)?\.(x-)?k8s\.io$|\.\w+$/, '').replace(/.*\./, '');
  const isOfProject = (address: string): boolean =>
    name === undefined && !/^(argoproj|github|.{0,3})$/.test(project) && address.includes(project);
  return texts.find(/helm (install|upgrade)|"helm_release"|cilium install|kubectl .*https:/).find((file) => {
    const text = texts.all.get(file) ?? '';
    return text.match(INSTALLED_CHART)?.some(brings) === true || text.match(INSTALLED_ADDRESS)?.some(isOfProject);
  });
}

/** k3s installs Traefik and a controller for Helm charts by itself. */
function comesWithK3s({ group }: Ref, texts: Texts): boolean {
  return /^(traefik\.(io|containo\.us)|(helm|k3s)\.cattle\.io)$/.test(group) && texts.find(K3S).length > 0;
}

/** For a folder that no sync applies. The sync, wherever it is, may give its objects a namespace. */
export function unplacedTwinOf(ref: Ref, applied: ReadonlySet<string>, { texts }: OpenRepository): Trace | undefined {
  const isUnplaced = (file: string): boolean => {
    const twin = /\.ya?ml$/.test(file) ? definitionIn(ref, file, texts) : undefined;
    return twin !== undefined && twin.metadata.namespace === undefined;
  };
  return [...applied].some(isUnplaced) ? { why: 'whatever applies the entry may put it in that namespace' } : undefined;
}

/** `applied` are the files that the cluster's entry leads to. */
export function traceOf(
  ref: Ref,
  applied: ReadonlySet<string>,
  { texts, mentions, repository }: OpenRepository,
  isOfOtherCluster: (file: string) => boolean,
): Trace | undefined {
  const { name } = ref;
  const byGuide = name === undefined || ref.kind === 'StorageClass' ? installedByHand(ref, texts) : undefined;
  if (byGuide !== undefined) return { why: `${repository.display(byGuide)} seems to install it` };
  if (name === undefined) return comesWithK3s(ref, texts) ? { why: 'it may come with k3s' } : undefined;
  const word = new RegExp(`(?<![-\\w])${name.replace(/\W/g, '\\$&')}(?![-\\w])`);
  const files = [...texts.all].flatMap(([file, text]) =>
    !applied.has(file) && !isNeverRun(file) && text.includes(name) && word.test(text.replace(/https?:\/\/\S+/g, ''))
      ? file
      : [],
  );
  const holders = files.filter((file) => /\.ya?ml$/.test(file) && definitionIn(ref, file, texts));
  const isLeftOut = (file: string): boolean =>
    applied.has(kustomizationIn(repository, posix.dirname(file)) ?? '') && !/example|sample|template|tmpl/i.test(file);
  const leftOut = holders.find(isLeftOut);
  if (leftOut !== undefined)
    return {
      hint: `${repository.display(leftOut)} has it, but the kustomization beside that file does not list it.`,
      leftOutFile: leftOut,
    };
  const isByHand = (file: string): boolean =>
    holders.includes(file)
      ? !isOfOtherCluster(file) && mentions.topsOf(file).some((top) => top === file || INSTALLERS.test(`${top}/`))
      : !holdsObjects(file, texts.all.get(file) ?? '') &&
        !isKustomizationFile(file) &&
        !file.endsWith('.json') &&
        mayCreate(ref, file, withoutYamlComments(file, texts.all.get(file) ?? ''));
  const makesAnyNamespace = (): string | undefined =>
    ref.kind === 'Namespace'
      ? texts.find(/"kubernetes_namespace\w*"[^}]*?\bname *= *([a-z]|"[^"]*\$\{)/)[0]
      : undefined;
  // Helmfile creates the namespace of each release.
  const isByHelmfile = (file: string): boolean =>
    ref.kind === 'Namespace' &&
    /helmfile.*\.ya?ml/.test(file) &&
    texts.all
      .get(file)
      ?.match(/(?<=^[ -]*namespace: *["']?)[-a-z\d]+/gm)
      ?.includes(name) === true &&
    !/createNamespace: *false/.test(texts.all.get(file) ?? '');
  const byHand = files.find(isByHand) ?? files.find(isByHelmfile) ?? makesAnyNamespace();
  if (byHand !== undefined)
    return { why: `${repository.display(byHand)} seems to create it`, manifest: definitionIn(ref, byHand, texts) };
  const [unused] = holders.filter((file) => !isSetAside(file));
  return unused === undefined
    ? undefined
    : {
        hint: `${repository.display(unused)} has it, but no unit of this cluster applies that file.`,
        unusedFolder: posix.dirname(unused),
      };
}
