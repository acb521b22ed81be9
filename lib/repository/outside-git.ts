import { isTemplateOfCommitted, Texts } from '../io/source/texts';
import { groupsOfChart } from '../model/charts/known-charts';
import { objectsOf } from '../model/cluster/queries';
import type { AnyCluster, RepositoryCluster, ResolvedUnit } from '../model/cluster/stages';
import { GATEWAY_API, Ref } from '../model/kubernetes/ref';
import { isGuide, isNeverRun } from '../model/text/unused-paths';
import { byClusterTool } from './cluster-tool';
import { ONLY_CRDS, withCommandsOnOneLine } from './instructions';

/** Where repositories keep what installs things before the engine runs. */
export const INSTALLERS =
  /(^|\/)(bootstrap[^/]*|helmfile[^/]*|talos|ansible|terraform|tofu)\/|(^|\/)(helmfile|bootstrap)[^/]*$|\.tf$/i;
/** A command that installs a chart. If it has a variable, the chart may be named anywhere in its file. */
const INSTALLS = /^[^#\n]*\b(helm\b.* (install|upgrade) |helm\b.* template .*\|.*\bapply|helmfile |cilium install).*/gm;
const DEPLOYING_WORKFLOW = /^\.git(hub|ea)\/workflows\/[^/]*(deploy|bootstrap|install|provision)[^/]*$/;
const REACHES_CLUSTER = /kubectl|helm|cilium|\b(oc|k|kc|flux|talosctl) /i;
const SCRIPT = /\.((ba|z|fi)?sh|nu|ps1|just|mk)$|(^|\/)(Makefile|Tiltfile|Taskfile[^/]*|\.?justfile)$/i;
const ONLY_LOOKS = /(^|\/)(verify|validate|lint|check|diag\w*)[-_.][^/]*$/;
/** A command that applies the CRDs of every release, and so names none. */
const APPLIES_ALL_CRDS = /--only-crds\b[^]{0,200}\bapply\b/;
/** It lists the addresses of charts, and installs none. */
const ONLY_A_PROJECT = /^(?![^]*\nkind: (?!AppProject))[^]*\nkind: AppProject\b/;
/** A command that has the name of a chart, and installs nothing. */
export const ONLY_LOOKING =
  /^(?!.*\b(apply|create|helm|helmfile)\b).{0,200}?\bkubectl\b.{0,200}? (get|annotate|wait|logs|describe|port-forward|rollout) .*/gm;
const RUNS_HELM = /(?<![-\w])(helm[-_\w]*|cilium|kustomize) |--enable-helm|\$\{?HELM|\.HELM/;
const MAX_FILES = 500;

/** A script usually creates namespaces in a loop, without naming any. */
const CREATES_ANY =
  /create (namespace|ns) ["']?[${]|namespaces\b.*\bapply|apply.*\bnamespaces\b|(\*|\$\{?(app|dir|ns)\w*\}?"?)\/namespace\.ya?ml/i;
/** In a script, "-n shop" alone only uses the namespace. */
const CREATES_ONE = /^.*\bcreate +(namespace|ns)\b.*|\bkind: *Namespace\b[^]{0,80}?\bname:.*/gm;
/** The word after one that means a namespace, and the names in a Terraform resource for one. */
const NAMED = /(?<=(?:\b(?:namespace|ns)|\s-n)[\s"':=]{1,20}|kubernetes_namespace\w*"[^}]{0,200}")[a-z0-9][-a-z0-9]*/gi;

export const isSetUpFile = (file: string): boolean =>
  INSTALLERS.test(file) || DEPLOYING_WORKFLOW.test(file) || (SCRIPT.test(file) && !ONLY_LOOKS.test(file));

/** The API groups of the projects whose manifests a script takes from GitHub. */
function groupsInAddresses(text: string): readonly string[] {
  const projects =
    text
      .replace(/\{\{[^{}\n]{0,200}\}\}/g, '_')
      .match(/(?<=https:\/\/[\w.]*github\w*\.com\/[-\w]+\/)[-\w]+(?=\/\S+\.ya?ml|\S*\?ref=)/g) ?? [];
  return projects.flatMap((name) =>
    name === 'gateway-api'
      ? GATEWAY_API
      : [name, `${name}-crds`].flatMap((one) => groupsOfChart({ name: one, repository: '' }) ?? []),
  );
}

/** The kinds and namespaces that the repository's own installers seem to create. */
export function seeminglyPreinstalled(
  texts: Texts,
  cluster: AnyCluster,
  applied: ReadonlySet<string>,
): RepositoryCluster['seemsPreinstalled'] {
  const files = [...texts.all.keys()].filter(
    (file) =>
      isSetUpFile(file) &&
      !applied.has(file) &&
      !file.endsWith('.lock.hcl') &&
      !ONLY_A_PROJECT.test(texts.all.get(file) ?? '') &&
      !isNeverRun(file) &&
      !isTemplateOfCommitted(file, texts),
  );
  const namespaces = objectsOf(cluster).flatMap(({ manifest }) =>
    manifest.kind === 'Namespace' ? manifest.metadata.name : [],
  );
  const byScripts = files.slice(0, MAX_FILES).flatMap((file) => {
    const text = (texts.all.get(file) ?? '')
      .replace(ONLY_LOOKING, '')
      .replace(/ # .*/g, '')
      .replace(/^[ \t]*(#|(echo|log\w*|print\w*) [^|>\n]*$).*/gm, '');
    if (file.endsWith('.tf') && !/helm_|kubernetes_|kubectl|\bmodule\b/.test(text)) return [];
    if (file.endsWith('.sh') && !REACHES_CLUSTER.test(text)) return [];
    const isProse = isGuide(file);
    // Most scripts and guides only test or repair what the engine has installed.
    const installing =
      INSTALLERS.test(file) && !isProse ? text : (withCommandsOnOneLine(text).match(INSTALLS) ?? []).join('\n');
    const telling = !isProse && !DEPLOYING_WORKFLOW.test(file) && /[${]/.test(installing) ? text : installing;
    const words = new Set(
      /helm|chart|cilium install/i.test(file + telling) && (!SCRIPT.test(file) || RUNS_HELM.test(text))
        ? telling.replace(CREATES_ONE, '').match(/[a-z0-9][-a-z0-9]*/g)
        : [],
    );
    const creating = isProse ? [] : (text.match(CREATES_ONE) ?? []).map((line) => line.replace('name:', 'namespace:'));
    const inFolders = isProse ? [] : (text.match(/[-a-z\d]+(?=\/namespace\.ya?ml)/g) ?? []);
    const named = new Set([...([telling, ...creating].join('\n').match(NAMED) ?? []), ...inFolders]);
    const hasAllCrds = !isProse && APPLIES_ALL_CRDS.test(text);
    // A Helmfile may take the chart from the folder of the unit that a release is named after.
    const takesChartsFromUnits = file.includes('helmfile') && /\bchart: .*\{\{/.test(text);
    const isListed = ({ name, releases }: ResolvedUnit): boolean =>
      takesChartsFromUnits && releases.length === 1 && text.includes(`- name: ${name.replace(/.*\//, '')}\n`);
    const kinds = cluster.units
      .flatMap((unit) =>
        unit.releases.filter(
          ({ chart, name }) => hasAllCrds || words.has(chart.name) || words.has(name) || isListed(unit),
        ),
      )
      .flatMap(({ provides, chart }) => provides.map(({ ref }) => ({ ref, file, chart: chart.name })));
    // A chart that only the installer has, such as one with nothing but CRDs.
    const groups = [...words].flatMap(
      (name) => ((name.endsWith('-crds') || ONLY_CRDS.test(file)) && groupsOfChart({ name, repository: '' })) || [],
    );
    const fromAddresses =
      (isProse && !INSTALLERS.test(file)) ||
      !/\bkubectl\b.*\b(apply|create)\b|(\bextraManifests|_manifests_urls):/.test(text)
        ? []
        : groupsInAddresses(text);
    const created = !isProse && CREATES_ANY.test(text) ? namespaces : namespaces.filter((name) => named.has(name));
    const others = [...[...groups, ...fromAddresses].map(Ref.apiGroup), ...created.map(Ref.namespace)];
    return [...kinds, ...others.map((ref) => ({ ref, file }))];
  });
  return [...byScripts, ...byClusterTool(texts, cluster)];
}
