// What can be said about a chart that was not rendered.

import { groupsOfChart } from '../../model/charts/known-charts';
import { factsFrom, type ReleaseSpec } from '../../model/cluster/spec';
import type { Release } from '../../model/cluster/stages';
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

export function withGuesses(release: ReleaseSpec): Release {
  const { chart, values, namespace } = release.patched ?? release;
  const { provides, listsAll, needs, installation, pinnedVersion } = release;
  const switches = CRD_SWITCHES.map((keys) => at(values, ...keys));
  const installsCrds = !listsAll && !installation?.skipsCrds && (switches.includes(true) || !switches.includes(false));
  const groups = (installsCrds && groupsOfChart(chart)) || [];
  const isRendered = provides.some(({ basis }) => basis === 'object');
  return {
    ...release,
    content: { state: 'unread', why: isRendered ? 'only the names of its objects were read' : 'not in the lock file' },
    provides: [...provides, ...factsFrom('guess', groups.map(Ref.apiGroup))],
    needs: [...needs, ...factsFrom('guess', pinnedVersion === undefined ? namedIn(values, namespace) : [])],
  };
}
