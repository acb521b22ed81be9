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

/** What the object says about one key. An operator may also fetch that key with many others. */
function saidAbout(key: string, manifest: Manifest): unknown[] {
  const { spec } = manifest;
  const secrets = [
    manifest,
    ...listAt(spec, 'secretTemplates'),
    ...listAt(spec, 'secrets'),
    at(spec, 'target', 'template'),
  ];
  const texts = [
    ...secrets.flatMap((one) => [at(one, 'stringData'), at(one, 'data')]),
    at(spec, 'encryptedData'),
  ].flatMap((entries) => textAt(entries, key) ?? []);
  const fetched = listAt(spec, 'data').filter((entry) => {
    const name = textAt(entry, 'secretKey') ?? '';
    return name === key || (!isPassword(name) && texts.some((template) => template.includes(`.${name}`)));
  });
  return [...texts, ...fetched, ...listAt(spec, 'dataFrom')];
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
    return valuesEntryText(entry, release, sources.find) !== undefined || [path, key].some(isPassword)
      ? []
      : [path, versionOf(ref, key, sources)];
  });
  return aboutValues(name, versions);
}
