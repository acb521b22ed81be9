import { filesBelow, type Repository } from '../io/source/tree';
import { releasesOf, type ClusterContent } from '../model/cluster/plan';
import { collecting } from '../model/findings/finding';
import { Ref } from '../model/kubernetes/ref';

/** Where repositories keep what installs things before the engine runs. */
const INSTALLERS =
  /(^|\/)(bootstrap[^/]*|helmfile[^/]*|talos|ansible|terraform|tofu)\/|(^|\/)(helmfile|bootstrap)[^/]*$|\.tf$/i;
const MAX_FILES = 500;

/** The kinds and namespaces that the repository's own installers seem to create. */
export function seeminglyPreinstalled(
  repository: Repository,
  cluster: ClusterContent,
  applied: ReadonlySet<string>,
): Ref[] {
  const files = filesBelow(repository, '.').filter(
    (file) => INSTALLERS.test(file) && !applied.has(file) && !/\.(md|png|svg|lock\.hcl)$/.test(file),
  );
  const texts = files.slice(0, MAX_FILES).map((file) => collecting([], () => repository.text(file)) ?? '');
  const words = new Set(texts.flatMap((text) => text.match(/[a-z0-9][-a-z0-9]*/g) ?? []));
  const kinds = releasesOf(cluster)
    .filter(({ chart, name }) => words.has(chart.name) || words.has(name))
    .flatMap(({ provides, likelyProvides }) => provides ?? likelyProvides ?? []);
  // A script usually creates them in a loop, without naming any.
  const createsNamespaces = texts.some((text) =>
    /create (namespace|ns) ["']?[${]|namespaces\b.*\bapply|apply.*\bnamespaces?\b/i.test(text),
  );
  const namespaces = cluster.units.flatMap(({ objects }) =>
    objects.flatMap(({ manifest }) => (manifest.kind === 'Namespace' ? manifest.metadata.name : [])),
  );
  return [...kinds, ...namespaces.filter((name) => createsNamespaces || words.has(name)).map(Ref.namespace)];
}
