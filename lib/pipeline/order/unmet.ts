import { distance } from 'fastest-levenshtein';
import { KNOWN_GROUPS } from '../../model/charts/known-charts';
import { hasVariable } from '../../model/cluster/queries';
import type { AnyCluster, ResolvedUnit } from '../../model/cluster/stages';
import { gather, uniqueBy } from '../../model/collections';
import type { Code } from '../../model/findings/codes';
import { error, type Finding, warning, withCause } from '../../model/findings/finding';
import { describeRef, type Ref, refAsCode, refKey } from '../../model/kubernetes/ref';
import { aboutNeed } from '../charts/objects';
import { type Need, unitNeeds } from './needs';
import { Providers } from './providers';
import { isOpaque } from './unread';

/** A known API group from which that of a kind differs by a slip of the hand. */
export function nearGroup({ group, kind, name }: Ref, providers: Providers): string | undefined {
  if (name !== undefined || KNOWN_GROUPS.includes(group)) return undefined;
  const provided = providers.all.flatMap(({ ref }) => (ref.name === undefined && ref.kind === kind ? ref.group : []));
  const letters = (text: string): string =>
    text
      .replace(/\.\w+$|\W/g, '')
      .split('')
      .sort()
      .join('');
  return [...provided, ...KNOWN_GROUPS].find(
    (known) =>
      known !== group &&
      (distance(known, group) === 1 || (distance(known, group) <= 4 && letters(known) === letters(group))),
  );
}

/** Charts add to the name of their release, which is easy to guess wrong. Empty, or a sentence that follows another. */
export function namesakes(wanted: Ref, providers: Providers): string {
  const [{ kind, namespace, name }, group] = [wanted, nearGroup(wanted, providers)];
  if (group !== undefined) return ` Did you mean the API group ${group}?`;
  const isNear = (other = ''): boolean => name !== undefined && (other.includes(name) || name.includes(other));
  const near = providers.all.filter(
    ({ ref, release }) => release && ref.kind === kind && ref.namespace === namespace && ref.name && isNear(ref.name),
  );
  const names = near
    .slice(0, 5)
    .map(({ ref }) => `"${ref.name ?? ''}"`)
    .join(', ');
  return near[0] ? ` The chart of "${near[0].release?.name ?? ''}" renders ${names}.` : '';
}

export function codeForUnmet({ kind, name }: Ref): Code {
  if (name === undefined) return 'missing-kind';
  return kind === 'Namespace' ? 'missing-namespace' : 'missing-reference';
}

/** An error, unless a unit that Keelson cannot read might provide the thing. */
function unmetNeed(unmet: Need, cluster: string, candidates: readonly ResolvedUnit[], providers: Providers): Finding {
  const [{ ref, by }, subject] = [unmet, aboutNeed(unmet)];
  const need = `${by} needs ${describeRef(ref)}`;
  const declare = `If it is installed outside Git, add ${refAsCode(ref)} to the cluster's "existing".`;
  if (candidates.length === 0) {
    const message = `${need}, but nothing on "${cluster}" provides it.${namesakes(ref, providers)}`;
    return withCause(error(codeForUnmet(ref), subject, message, `Add it to a unit. ${declare}`), refKey(ref));
  }
  const names = candidates.map(({ name }) => `"${name}"`).join(', ');
  const message = `${need}. Nothing on "${cluster}" is known to provide it, but Keelson cannot read all of ${names}.`;
  return warning(
    codeForUnmet(ref),
    subject,
    message,
    `If it comes from there, run "keelson lock", or list it in that "provides". ${declare}`,
  );
}

export interface Unmet {
  readonly need: Need;
  readonly unit: ResolvedUnit;
  /** The units whose unread content might meet it. */
  readonly candidates: readonly ResolvedUnit[];
  /** Absent if only the cluster knows the name of what is needed. */
  readonly finding?: Finding;
}

export function unmetNeeds(cluster: AnyCluster, providers = new Providers(cluster), needsOf = unitNeeds): Unmet[] {
  const opaque = cluster.units.filter(isOpaque);
  return gather(cluster.units, (unit) => {
    const unmet = needsOf(unit).filter(({ ref, optional }) => !optional && !providers.has(ref));
    return uniqueBy(unmet, ({ ref }) => refKey(ref)).map((need) => {
      const { namespace } = need.ref;
      const candidates = opaque.filter(
        (other) => namespace === undefined || (other.namespace ?? namespace) === namespace,
      );
      const finding = hasVariable(cluster, refKey(need.ref))
        ? undefined
        : unmetNeed(need, cluster.name, candidates, providers);
      return { need, unit, candidates, finding };
    });
  });
}
