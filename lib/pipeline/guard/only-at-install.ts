import type { Release } from '../../model/cluster/stages';
import { type Finding, warning } from '../../model/findings/finding';
import type { ReleaseRecord } from '../../model/formats/plan-record';
import { isDataKind } from '../../model/kubernetes/data-kinds';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';
import { definedKind } from '../order/provides';
import { questionsAboutState } from './chart-templates';

// Keelson renders a first install. Helm deletes an object that an upgrade no longer renders.

/** For a chart in Git whose template for an object with data starts to depend on what is installed already. */
export function onlyAtInstall(was: Release, now: Release, { holds = [], contents }: ReleaseRecord): Finding[] {
  return (was.installation?.keepsObjects ? [] : (now.render?.objects ?? [])).flatMap(({ manifest, template }) => {
    const key = refKey(definedKind(manifest) ?? refOf(manifest));
    const isAtRisk = isDataKind(refOf(manifest)) && holds.includes(key) && contents?.[key]?.watched?.kept === undefined;
    if (!isAtRisk || questionsAboutState(now, template) <= questionsAboutState(was, template)) return [];
    const message = `${template} now depends on what is installed already. If an upgrade of "${now.name}" leaves ${describeObject(manifest)} out, Helm deletes it with its data.`;
    const fix = 'Render it always, or first have the chart annotate it with helm.sh/resource-policy: keep.';
    return warning('unjudged-change', { origin: now.origin, manifest }, message, fix);
  });
}
