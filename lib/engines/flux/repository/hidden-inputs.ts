import type { Sources } from '../../../io/source/sources';
import { aboutValues, type Assumption, isPassword } from '../../../model/cluster/assumptions';
import type { PlannedObject } from '../../../model/cluster/spec';
import { at, listAt, type Manifest, textAt } from '../../../model/kubernetes/manifest';
import { type Ref, refKey } from '../../../model/kubernetes/ref';
import { holdsData } from '../../../pipeline/guard/holds-data';
import { secretsMadeFrom } from '../../../pipeline/order/secret-sources';
import { isFluxKustomization, isHelmRelease, valuesEntry, valuesEntryText } from '../read';
import { variableSourcesOf } from './variables';

// Variables and values that are encrypted or outside Git. Keelson cannot read them, but can see that they change.

const MAKERS = ['ExternalSecret', 'SealedSecret', 'SopsSecret'];

/** What the object says about one key. Without an entry of its own, the key may be among those that it takes whole. */
function saidAbout(key: string, manifest: Manifest): unknown[] {
  const { spec } = manifest;
  const own = [
    ...[manifest.stringData, manifest.data, at(spec, 'encryptedData'), at(spec, 'target', 'template', 'data')].flatMap(
      (entries) => textAt(entries, key) ?? [],
    ),
    ...listAt(spec, 'data').filter((entry) => at(entry, 'secretKey') === key),
  ];
  return own.length > 0 ? own : ['dataFrom', 'secretTemplates', 'secrets'].flatMap((field) => listAt(spec, field));
}

/** All that Git says about one key of a ConfigMap or a Secret. If Git lacks the object, that is only its name. */
function versionOf(ref: Ref, key: string, sources: Sources): unknown[] {
  const makers = MAKERS.flatMap((kind) => sources.ofKind(kind)).filter((manifest) =>
    secretsMadeFrom(manifest).some((made) => refKey(made) === refKey(ref)),
  );
  const all = [sources.find(ref) ?? [], makers].flat();
  return all.length === 0 ? [refKey(ref)] : all.flatMap((manifest) => saidAbout(key, manifest));
}

/** The variables that are still in those of a unit's objects which have data, or which lead to others. */
export function hiddenVariables(
  kustomization: Manifest,
  objects: readonly PlannedObject[],
  sources: Sources,
): Assumption[] {
  const text = JSON.stringify(
    objects.flatMap(({ manifest, unsubstituted }) =>
      unsubstituted && (isHelmRelease(manifest) || isFluxKustomization(manifest) || holdsData({ manifest }))
        ? [manifest.metadata.name, manifest.metadata.namespace, manifest.spec]
        : [],
    ),
  );
  return [...new Set(text.match(/(?<=\$\{)\w+(?=\})/g))]
    .filter((name) => !isPassword(name))
    .map((name) => ({
      what: `the variable ${name}`,
      version: JSON.stringify(variableSourcesOf(kustomization).flatMap((ref) => versionOf(ref, name, sources))),
    }));
}

export function hiddenValues(release: Manifest, name: string, sources: Sources): Assumption {
  const versions = listAt(release.spec, 'valuesFrom').flatMap((entry) => {
    const [{ ref, key }, path = ''] = [valuesEntry(entry, release), textAt(entry, 'targetPath')];
    return valuesEntryText(entry, release, sources.find) !== undefined || isPassword(path)
      ? []
      : [path, versionOf(ref, key, sources)];
  });
  return aboutValues(name, versions);
}
