import { posix } from 'node:path';
import { holdsObjects, type Texts } from '../io/source/texts';
import { chartsOfGroup, groupsOfChart } from '../model/charts/known-charts';
import type { Ref } from '../model/kubernetes/ref';
import { isGuide, isNeverRun, isSetAside } from '../model/text/unused-paths';
import { BY_ENGINE, withCommandsOnOneLine } from './instructions';
import { isSetUpFile, ONLY_LOOKING } from './outside-git';

// There are more ways to install an add-on than can be listed. So for one that Git lacks, its name in the set-up counts.

const SAYS_INSTALLED = /\b(install|deploy|appl(y|ied)|enabl|built.?in|bundled|prerequisite|requires?\b|cni\b|init\b)/i;
const SAYS_ABSENT = /\b(disabl|uninstall|remov|delet|without|instead of|replac|no-deploy|false\b|todo\b)/i;
const FOR_ENGINE = /^(kind: *(HelmRelease|Application)\b|helmCharts:|dependencies:)/m;
const COMMAND = /\bhelm (install|upgrade)\b|\bkustomize build\b.*--enable-helm|\bkubectl apply\b/;
const COMMENT = /^\s*(#|\/\/)/;
const VALUES_FILE = /(^|[-_./])values[^/]*\.ya?ml$/;
/** Many projects share these, or they are a vendor's name. */
const NO_PROJECT =
  /^(argoproj|fluxcd|github|google|amazonaws|microsoft|azure|coreos|bitnami|hashicorp|cattle|x-k8s|storage|standard|default|local|.{0,3})$/;

function namesFor({ group, kind, name }: Ref): string[] {
  if (name === undefined && group.endsWith('cluster.x-k8s.io')) return ['clusterctl'];
  if (name === undefined)
    return [...chartsOfGroup(group).filter((chart) => !/^(argo|flux)/.test(chart)), group.split('.').at(-2) ?? ''];
  if (kind === 'StorageClass') return [name];
  const isOfAddOn = name.endsWith('-system') || groupsOfChart({ name, repository: '' })?.length;
  return kind === 'Namespace' && isOfAddOn ? [name.replace(/-system$/, '')] : [];
}

/** What people call the add-on that brings a kind, a storage class or a namespace such as `metallb-system`. */
export const namesOfAddOn = (ref: Ref): string[] =>
  namesFor(ref).filter((one) => /^[-a-z\d]+$/.test(one) && !NO_PROJECT.test(one));

/** A script or a Terraform file that names the add-on, a guide that speaks of installing it, or its values for Helm. */
export function fileWithAddOn(ref: Ref, applied: ReadonlySet<string>, texts: Texts): string | undefined {
  const names = namesOfAddOn(ref);
  if (names.length === 0) return undefined;
  const textOf = (file: string): string => texts.all.get(file) ?? '';
  const unused = [...texts.all.keys()].filter((file) => !applied.has(file) && !isNeverRun(file));
  const inItsFolder = unused.filter((file) =>
    posix
      .dirname(file)
      .split('/')
      .some((part) => names.includes(part)),
  );
  const word = new RegExp(`(?<![a-z\\d])(${names.join('|').replaceAll('-', '[-_ ]?')})(?![a-z\\d])`, 'i');
  const linesOf = (file: string): string[] =>
    withCommandsOnOneLine(textOf(file))
      .replace(ONLY_LOOKING, '')
      .split('\n')
      .filter((line) => word.test(line));
  const files = unused.filter((file) => word.test(textOf(file)) && !holdsObjects(file, textOf(file)));
  // Who turns the distribution's own copy off has none.
  if (files.some((file) => isSetUpFile(file) && linesOf(file).some((line) => /--disable\b/.test(line))))
    return undefined;
  // Git has it, and somebody may have forgotten to add it to a unit. Then only a command counts.
  if (inItsFolder.some((file) => FOR_ENGINE.test(textOf(file)) && !isGuide(file)))
    return files.find((file) => linesOf(file).some((line) => COMMAND.test(line)));
  const tells = (file: string, line: string): boolean =>
    !SAYS_ABSENT.test(line) &&
    (isGuide(file) ? SAYS_INSTALLED.test(line) && !BY_ENGINE.test(line) : isSetUpFile(file) && !COMMENT.test(line));
  return (
    inItsFolder.find((file) => VALUES_FILE.test(file) && !isSetAside(file)) ??
    files.find((file) => linesOf(file).some((line) => tells(file, line)))
  );
}
