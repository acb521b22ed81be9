import type { Texts } from '../../../io/source/texts';
import { at, type Manifest, textAt, textsAt } from '../../../model/kubernetes/manifest';

/** For each retired API version, the minor version of Flux 2 that no longer serves it. */
const REMOVED_IN: readonly (readonly [RegExp, number])[] = [
  [/^((source|kustomize|image|notification)\.toolkit\.fluxcd\.io\/v1|helm\.toolkit\.fluxcd\.io\/v2)beta1$/, 7],
  [/^((source|kustomize)\.toolkit\.fluxcd\.io\/v1|helm\.toolkit\.fluxcd\.io\/v2)beta2$/, 8],
];
const DECLARES = /fluxcd\/(flux-manifests|flux2\/+manifests\/|flux2(\.git)?["']?$)|^ *distribution:/m;

/** In a template, such as Helmfile's, which does not parse as YAML. */
const IN_TEMPLATE = /(?<=^ *distribution:\s+(?:\w+: .*\s+)*?version: *["']?)[^\s"']+/gm;

function declaredIn(document: unknown): string | undefined {
  if (/\/(flux-manifests|flux2(\.git)?)$/.test(textAt(document, 'spec', 'url') ?? ''))
    return textAt(document, 'spec', 'ref', 'tag') ?? 'latest';
  const base = /fluxcd\/flux2\/+manifests\/install\?ref=(\S+)/.exec(textsAt(document, 'resources').join(' '));
  if (base) return base[1];
  const holders = [at(document, 'spec'), at(document, 'instance'), at(document, 'spec', 'values', 'instance')];
  return holders.map((holder) => textAt(holder, 'distribution', 'version')).find(Boolean);
}

/** Whether each Flux that the cluster may have is old enough to serve a retired API version. `applied` are its files. */
export function isServedByOlderFlux({ apiVersion }: Manifest, texts: Texts, applied: ReadonlySet<string>): boolean {
  const removal = REMOVED_IN.find(([pattern]) => pattern.test(apiVersion))?.[1];
  if (removal === undefined) return false;
  const all = texts.find(DECLARES);
  const own = all.filter((file) => applied.has(file) && texts.documentsIn(file).some(declaredIn));
  const versions = (own.length > 0 ? own : all).flatMap((file) =>
    file.endsWith('.gotmpl')
      ? (texts.all.get(file)?.match(IN_TEMPLATE) ?? [])
      : /\.ya?ml$/.test(file)
        ? texts.documentsIn(file).flatMap((document) => declaredIn(document) ?? [])
        : [],
  );
  const isOlder = (version: string): boolean =>
    /^v?0\./.test(version) || Number(/^v?2\.(\d+)/.exec(version)?.[1]) < removal;
  return versions.length > 0 && versions.every(isOlder);
}
