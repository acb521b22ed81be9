import { isDeepStrictEqual } from 'node:util';
import type { RepositoryUnit } from '../../model/cluster/stages';
import { type Finding, lowered } from '../../model/findings/finding';
import { at } from '../../model/kubernetes/manifest';
import { refOf } from '../../model/kubernetes/ref';
import { isAtLeastAsWide } from '../../model/kubernetes/selector';
import { isMadeUp, MADE_UP } from '../../model/text/made-up';
import type { ClusterPair } from './guard-repository';
import type { Fates } from './repository-fates';

// A made-up cluster is named after the selector that picks it, so it seems to go when that changes.

const WHY = 'the cluster is made up, and the selector still picks at least the same real ones';

const shapeOf = (...parts: unknown[]): string => JSON.stringify(parts).replace(MADE_UP, '');

const selectorsIn = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, child]): unknown[] =>
        key === 'clusters' ? [at(child, 'selector')] : key === 'selector' ? [child] : selectorsIn(child),
      )
    : [];

/** The same unit for a made-up cluster that stands for the same clusters or more, or for the real ones that Git now has. */
function twinsOf(unit: RepositoryUnit, fates: Fates): RepositoryUnit[] {
  const parent = fates.parentOf(unit);
  const [old, fresh] = [parent?.sync?.spec, parent && fates.nearestSuccessor(parent)?.sync?.spec];
  if (!isMadeUp(unit.sync?.spec)) return [];
  if (isDeepStrictEqual(old, fresh))
    return fates.successors.filter((one) => one.parent === unit.parent && !isMadeUp(one.sync?.spec));
  const [was, is] = [selectorsIn(old), selectorsIn(fresh)];
  const isWider = was.length === is.length && was.every((selector, index) => isAtLeastAsWide(is[index], selector));
  const own = ({ name, parent: above, sync }: RepositoryUnit): string => shapeOf(name, above, sync?.spec);
  return isWider ? fates.successors.filter((one) => own(one) === own(unit)) : [];
}

/** Lowers the findings about objects that such a cluster still gets. */
export function withWiderSelector(findings: readonly Finding[], { before, after, fates }: ClusterPair): Finding[] {
  const refs = (after.length > 0 ? [] : before)
    .flatMap((unit) => twinsOf(unit, fates))
    .flatMap(({ objects, releases }) => [
      ...objects.map(({ manifest }) => refOf(manifest)),
      ...releases.flatMap(({ content }) => content.inventory ?? []),
    ]);
  const staying = new Set(refs.map(({ kind, namespace, name }) => shapeOf(kind, namespace, name)));
  return findings.map((finding) => {
    const { kind, namespace, name } = finding.object ?? {};
    return staying.has(shapeOf(kind, namespace, name)) ? lowered(finding, WHY) : finding;
  });
}
