import { posix } from 'node:path';
import type { Construct } from 'constructs';
import { readLock } from '../../io/lock-file';
import type { RemotePlan } from '../../model/cluster/engine-view';
import { stuckClusters } from '../../model/cluster/schedule';
import { uniqueBy } from '../../model/collections';
import type { Code } from '../../model/findings/codes';
import { error, refuse, type Finding } from '../../model/findings/finding';
import { globKey, isGlob } from '../../model/formats/lock';
import type { Stage } from '../../model/formats/plan-record';
import { repoKey } from '../../model/git/repo';
import type { Ref } from '../../model/kubernetes/ref';
import { selects } from '../../model/kubernetes/selector';
import { toSeconds } from '../../model/text/duration';
import { toDnsLabel } from '../../model/text/names';
import type { Cluster } from '../core/cluster';
import { FleetPart, fleetPartsOf, type FleetContribution } from '../core/fleet-part';
import { isCluster } from '../core/lookup';
import { CallSite } from '../core/origin';
import { checkProps, refuseProps, rule, shape } from '../core/props';
import { planRemote, REMOTE_SOURCE_RULES, type RemoteSource } from '../core/remote-source';
import { dnsLabel, optional, refs, unitName } from '../core/rules';
import { Unit } from '../core/unit';
import { clusterSelector, RolloutStrategy, type ClusterSelector } from './strategy';

/** A folder at a revision of a Git repository or an OCI artifact. `path` may be a glob, which `keelson lock` resolves. */
export interface PackageSource extends RemoteSource {
  /** @default none; the objects name their own */
  readonly namespace?: string;
  /** @default unknown: it may provide anything */
  readonly provides?: readonly Ref[];
}

/** One folder that a PackageSource names. */
export interface Package {
  /** The name of its unit. */
  readonly name: string;
  readonly path: string;
}

/** The props of `Rollout`. */
export interface RolloutProps {
  /** A function that adds units to a cluster, or folders of another repository. */
  readonly package: ((cluster: Cluster) => unknown) | PackageSource;
  /** @default every cluster */
  readonly selector?: ClusterSelector;
  /**
   * Which of the selected clusters gets which package.
   * @default each gets all
   */
  readonly match?: (cluster: Cluster, candidate: Package) => boolean;
  /** @default RolloutStrategy.allAtOnce() */
  readonly strategy?: RolloutStrategy;
}

const SOURCE = shape<PackageSource>({
  ...REMOTE_SOURCE_RULES,
  namespace: optional(dnsLabel),
  provides: optional(refs),
});
const PROPS = shape<RolloutProps & { id: string }>({
  id: unitName,
  package: rule(
    (value) => typeof value === 'function' || typeof value === 'object',
    'It is no package.',
    'Pass a function that adds units, or { repo, path, tag }.',
  ),
  selector: optional(clusterSelector),
  match: optional(
    rule((value) => typeof value === 'function', 'It is no function.', 'Write it as (cluster, candidate) => boolean.'),
  ),
  strategy: optional(
    rule(
      (value) => value instanceof RolloutStrategy,
      'It is no strategy.',
      'Make one with a function of RolloutStrategy.',
    ),
  ),
});

/** Gives a package to the clusters that a selector picks, and says in which order changes reach those clusters. */
export class Rollout extends FleetPart {
  private readonly origin: CallSite;
  private readonly strategy: RolloutStrategy;
  private readonly remote?: RemotePlan;
  private readonly served = new WeakSet<Cluster>();

  constructor(
    scope: Construct,
    id: string,
    private readonly props: RolloutProps,
  ) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, { ...props, id });
    if (typeof props.package !== 'function') checkProps(origin, SOURCE, props.package);
    if (scope.node.scopes.some(isCluster))
      refuse('misplaced', { origin }, 'A Rollout cannot be inside a Cluster.', 'Pass the Fleet as its scope.');
    if (fleetPartsOf(scope).some(({ node }) => node.id === id))
      refuseProps(origin, `There is a Rollout "${id}" already.`, 'Choose another id.');
    const remote = typeof props.package === 'function' ? undefined : planRemote(props.package, origin);
    super(scope, id);
    this.origin = origin;
    this.remote = remote;
    this.strategy = props.strategy ?? RolloutStrategy.allAtOnce();
  }

  /** Undefined while a glob is not locked. */
  private packages(cluster: Cluster): Package[] | undefined {
    const { remote, node } = this;
    if (!remote || !isGlob(remote.path)) return [{ name: node.id, path: remote?.path ?? '.' }];
    const start = remote.path.split('/').findIndex(isGlob);
    // Named by what the glob's wildcards stand for, so that one folder's name never depends on the others.
    const nameOf = (path: string): string => toDnsLabel(posix.join(node.id, ...path.split('/').slice(start)), 53);
    return readLock(cluster._lockFile)?.globs[globKey(remote)]?.map((path) => ({ name: nameOf(path), path }));
  }

  private packagesFor(cluster: Cluster): Package[] {
    const { selector, match } = this.props;
    return selects(selector, cluster.labels)
      ? (this.packages(cluster) ?? []).filter((candidate) => match?.(cluster, candidate) ?? true)
      : [];
  }

  private stagesOf(cluster: Cluster): Stage[] {
    return this.strategy.waves.flatMap(({ name: wave, selector, maxConcurrent, soak, pause }, index) => {
      if (!selects(selector, cluster.labels)) return [];
      const soakSeconds = soak === undefined ? undefined : toSeconds(soak);
      return { rollout: this.node.id, wave, index, maxConcurrent, soakSeconds, pause };
    });
  }

  private addUnits(cluster: Cluster, packages: readonly Package[]): void {
    const source = this.props.package;
    if (typeof source === 'function') {
      source(cluster);
      return;
    }
    const { namespace, provides, ...remote } = source;
    for (const { name, path } of packages)
      new Unit(cluster, name, { source: { ...remote, path }, namespace, provides });
  }

  /** @internal */
  _contributeTo(cluster: Cluster): FleetContribution {
    const { origin, remote } = this;
    const globs = remote && isGlob(remote.path) ? [remote] : [];
    const packages = this.packagesFor(cluster);
    const fail = (code: Code, message: string, fix: string): FleetContribution => ({
      stages: [],
      globs,
      findings: [error(code, { origin }, message, fix)],
    });
    if (!this.packages(cluster)) {
      const message = `The lock does not have the folders of ${remote?.path ?? ''} at this revision.`;
      return fail('unresolved-package', message, 'Run "keelson lock".');
    }
    if (packages.length === 0) return { stages: [], globs, findings: [] };
    if (!this.served.has(cluster)) this.addUnits(cluster, packages);
    this.served.add(cluster);
    const stages = this.stagesOf(cluster);
    if (stages.length === 1) return { stages, globs, findings: [] };
    const place = stages.length === 0 ? 'no wave' : `the waves ${stages.map(({ wave }) => `"${wave}"`).join(' and ')}`;
    const fix = 'Each cluster must be in exactly one. Change its labels, or the selectors.';
    return fail('wave-membership', `Cluster "${cluster.name}" is in ${place} of "${this.node.id}".`, fix);
  }

  /** @internal */
  review(clusters: readonly Cluster[]): Finding[] {
    const { origin, strategy } = this;
    if (!clusters[0] || !this.packages(clusters[0])) return [];
    const members = clusters.filter((cluster) => this.packagesFor(cluster).length > 0);
    const empty = strategy.waves.filter(
      ({ selector }) => strategy.waves.length > 1 && !members.some(({ labels }) => selects(selector, labels)),
    );
    const findings = empty.map(({ name }) => {
      const message = `The wave "${name}" has no cluster, so it would prove nothing.`;
      return error('wave-membership', { origin }, message, 'Change its selector, or remove it.');
    });
    const [one, other] = uniqueBy(
      members,
      ({ _repoPlan: repoPlan }) => `${repoKey({ url: repoPlan.pushUrl })} ${repoPlan.branch}`,
    );
    if (strategy.isStaged && one && (other || (one._repoPlan.inCluster && members.length > 1))) {
      const message = `"${one.name}" and "${(other ?? members[1] ?? one).name}" do not follow the same branch of one repository, on which their waves are recorded.`;
      findings.push(error('unsupported', { origin }, message, 'Use one Rollout for each branch.'));
    }
    const rollouts = fleetPartsOf(this).filter((part) => part instanceof Rollout);
    if (rollouts.length < 2 || rollouts.at(-1) !== this) return findings;
    const stagesOf = (cluster: Cluster): Stage[] =>
      rollouts.flatMap((rollout) =>
        rollout.packagesFor(cluster).length > 0 ? rollout.stagesOf(cluster).slice(0, 1) : [],
      );
    const stuck = stuckClusters(clusters.map((cluster) => ({ name: cluster.name, stages: stagesOf(cluster) })));
    if (stuck.length === 0) return findings;
    const message = `The rollouts disagree on the order of ${stuck.slice(0, 5).join(', ')}. A cluster's folder is published whole, so each would wait for the other.`;
    return [...findings, error('wave-membership', { origin }, message, 'Give them the same strategy.')];
  }
}
