// What can be said about a chart that was not rendered.

import { groupsOfChart } from '../../model/charts/known-charts';
import { NOT_LOCKED } from '../../model/charts/not-locked';
import { installedAs } from '../../model/cluster/queries';
import { factsFrom, type ReleaseSpec } from '../../model/cluster/spec';
import type { Release } from '../../model/cluster/stages';
import { extended } from '../../model/collections';
import { at, isPlainMap, textAt } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';

const CRD_SWITCHES = [['installCRDs'], ['crds', 'enabled'], ['crds', 'install'], ['crds', 'create']];

function namedIn(value: unknown, namespace: string, parentKey = ''): Ref[] {
  if (Array.isArray(value)) return value.flatMap((item) => namedIn(item, namespace));
  if (!isPlainMap(value) || value.enabled === false || value.optional === true) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    const name = textAt(value, key);
    if (!name) return namedIn(child, namespace, key);
    if (/^(existingSecret(Name)?|secretName)$/.test(key) || (key === 'name' && /^secret(Key)?Ref$/.test(parentKey)))
      return Ref.secret(namespace, name);
    if (key === 'existingClaim') return Ref.claim(namespace, name);
    return /^storageClass(Name)?$/.test(key) ? Ref.storageClass(name) : [];
  });
}

/** The API groups that a widely used chart is likely to install. */
export function guessedGroups(release: ReleaseSpec): Ref[] {
  const { chart, values, options } = installedAs(release);
  const switches = CRD_SWITCHES.map((keys) => at(values, ...keys));
  // A switch in the values rules templates, and Helm skips only the crds folder.
  const inTemplates = release.originOfValue !== undefined && switches.includes(true);
  const installsCrds =
    !release.listsAll &&
    (inTemplates || (!options?.skipsCrds && (switches.includes(true) || !switches.includes(false))));
  return ((installsCrds && groupsOfChart(chart)) || []).map(Ref.apiGroup);
}

export function withGuesses(release: ReleaseSpec & Pick<Release, 'handling'>, why = NOT_LOCKED): Release {
  const { values, namespace } = installedAs(release);
  const { provides, needs, pinnedVersion } = release;
  return extended(release, {
    content: { state: 'unread', why } as const,
    provides: [...provides, ...factsFrom('guess', guessedGroups(release))],
    needs: [...needs, ...factsFrom('guess', pinnedVersion === undefined ? namedIn(values, namespace) : [])],
  });
}
