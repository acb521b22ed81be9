import { posix } from 'node:path';
import { holdsObjects, type Texts } from '../io/source/texts';
import { chartsOfGroup, groupsOfChart } from '../model/charts/known-charts';
import type { Ref } from '../model/kubernetes/ref';
import { isGuide, isNeverRun, isSetAside } from '../model/text/unused-paths';
import { withCommandsOnOneLine } from './instructions';
import { isSetUpFile } from './outside-git';

// There are more ways to install an add-on than can be listed. So for one that Git lacks, its name in the set-up counts.

const SAYS_INSTALLED = /\b(install|deploy|appl(y|ied)|enabl|built.?in|bundled|prerequisite|requires?\b|cni\b)/i;
const SAYS_ABSENT = /\b(disabl|uninstall|remov|delet|without|instead of|replac|no-deploy|false\b|todo\b)/i;
/** Many projects share these, or they are a vendor's name. */
const NO_PROJECT =
  /^(argoproj|fluxcd|github|google|amazonaws|microsoft|azure|coreos|bitnami|hashicorp|cattle|x-k8s|storage|standard|default|local|.{0,3})$/;

function namesFor({ group, kind, name }: Ref): string[] {
  if (name === undefined)
    return [...chartsOfGroup(group).filter((chart) => !/^(argo|flux)/.test(chart)), group.split('.').at(-2) ?? ''];
  if (kind === 'StorageClass') return [name];
  const isOfAddOn = name.endsWith('-system') || groupsOfChart({ name, repository: '' })?.length;
  return kind === 'Namespace' && isOfAddOn ? [name.replace(/-system$/, '')] : [];
}

/** What people call the add-on that brings a kind, a storage class or a namespace such as `metallb-system`. */
const namesOfAddOn = (ref: Ref): string[] =>
  namesFor(ref).filter((one) => /^[-a-z\d]+$/.test(one) && !NO_PROJECT.test(one));

/** A script or a Terraform file that names the add-on, or a guide that speaks of installing it. */
export function fileWithAddOn(ref: Ref, applied: ReadonlySet<string>, texts: Texts): string | undefined {
  const names = namesOfAddOn(ref);
  if (names.length === 0) return undefined;
  const word = new RegExp(`(?<![a-z\\d])(${names.join('|').replaceAll('-', '[-_ ]?')})(?![a-z\\d])`, 'i');
  const linesOf = (file: string): string[] =>
    withCommandsOnOneLine(texts.all.get(file) ?? '')
      .split('\n')
      .filter((line) => word.test(line));
  const files = texts
    .find(word)
    .filter((file) => !applied.has(file) && !isNeverRun(file) && !holdsObjects(file, texts.all.get(file) ?? ''));
  // Who turns the distribution's own copy off has none.
  if (files.some((file) => isSetUpFile(file) && linesOf(file).some((line) => /--disable\b/.test(line))))
    return undefined;
  const isItsValues = (file: string): boolean =>
    /(^|\/|[-_.])values[^/]*\.ya?ml$/.test(file) && names.includes(posix.basename(posix.dirname(file)));
  // Values for a chart that no unit installs are for Helm's own command.
  const values = [...texts.all.keys()].find((file) => isItsValues(file) && !applied.has(file) && !isSetAside(file));
  return (
    values ??
    files.find((file) =>
      linesOf(file).some(
        (line) =>
          !SAYS_ABSENT.test(line) &&
          (isGuide(file) ? SAYS_INSTALLED.test(line) : isSetUpFile(file) && !/^\s*(#|\/\/)/.test(line)),
      ),
    )
  );
}
