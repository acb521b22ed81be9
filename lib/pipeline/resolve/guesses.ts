// What can be said about a chart that was not rendered.

import { groupsOfChart } from '../../model/charts/known-charts';
import type { ReleasePlan } from '../../model/cluster/plan';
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

export function withGuesses(release: ReleasePlan): ReleasePlan {
  const { chart, values, namespace, provides, declared } = release;
  const switches = CRD_SWITCHES.map((keys) => at(values, ...keys));
  const bringsCrds =
    provides === undefined && !declared?.skipsCrds && (switches.includes(true) || !switches.includes(false));
  const groups = (bringsCrds && groupsOfChart(chart)) || [];
  return {
    ...release,
    likelyProvides: [...(release.likelyProvides ?? []), ...groups.map(Ref.apiGroup)],
    optionalNeeds: release.builtIn ? [] : namedIn(values, namespace),
  };
}
