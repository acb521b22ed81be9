import type { Construct } from 'constructs';
import type { UnitSpec } from '../../model/cluster/spec';
import type { Code } from '../../model/findings/codes';
import { error, type Finding } from '../../model/findings/finding';
import type { Cluster } from './cluster';
import { HelmRelease } from './helm-release';
import { Unit } from './unit';

/** What `node.addDependency` has declared inside one cluster. */
export interface Dependencies {
  readonly after: ReadonlyMap<Unit, UnitSpec['after']>;
  /** The constructs that wait for a release of their own unit. */
  readonly afterOwnReleases: ReadonlySet<Construct>;
}

/** The unit around a construct, or the units inside one that only groups. */
function unitsFor(construct: Construct): Unit[] {
  const around = construct.node.scopes.findLast((scope) => scope instanceof Unit);
  return around ? [around] : construct.node.findAll().filter((inner) => inner instanceof Unit);
}

export function readDependencies(
  cluster: Cluster,
  constructs: readonly Construct[],
  findings: Finding[],
): Dependencies {
  const after = new Map<Unit, UnitSpec['after']>();
  const afterOwnReleases = new Set<Construct>();
  for (const source of constructs) {
    for (const target of source.node.dependencies) {
      const targets = unitsFor(target);
      const releasesOnly = target instanceof HelmRelease;
      const holdsRelease =
        !source.node.scopes.includes(target) && target.node.findAll().some((inner) => inner instanceof HelmRelease);
      for (const unit of unitsFor(source)) {
        const fail = (code: Code, message: string, fix: string): number =>
          findings.push(error(code, { origin: unit._origin.at(source.node.path) }, message, fix));
        if (targets.length === 0 || targets.some((other) => other.cluster !== cluster)) {
          const message = `It depends on ${target.node.path}, which is not installed on "${cluster.name}".`;
          fail('foreign-dependency', message, 'Depend only on constructs of the same cluster.');
        } else if (!holdsRelease || targets.some((other) => other !== unit)) {
          after.set(unit, [...(after.get(unit) ?? []), ...targets.map(({ name }) => ({ unit: name, releasesOnly }))]);
        } else if (source instanceof HelmRelease) {
          const message = `It depends on ${target.node.path}, a release of the same unit. One unit's releases start together.`;
          fail('release-order', message, 'Give each release a unit of its own.');
        } else {
          for (const inner of source.node.findAll()) afterOwnReleases.add(inner);
        }
      }
    }
  }
  return { after, afterOwnReleases };
}
