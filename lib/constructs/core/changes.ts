import { Construct } from 'constructs';
import type { Intents, MovePlan, UnitSpec } from '../../model/cluster/spec';
import { error, type Finding } from '../../model/findings/finding';
import { Ref, refKey, refOf } from '../../model/kubernetes/ref';
import type { CallSite } from './origin';
import { checkProps, rule, shape } from './props';
import { dnsLabel, nonEmptyListOf, oneOf, refs } from './rules';

/** Where the objects of `Cluster.move` come from, and how far the move is. */
export interface MoveOptions {
  /** The name of the unit that held them. */
  readonly from: string;
  /** Commit and push 'prepare' first, and 'finish' once the cluster has applied that. */
  readonly phase: 'prepare' | 'finish';
}

type Part = Construct | Ref;

const part = rule(
  (value) => Construct.isConstruct(value) || typeof (value as Ref | undefined)?.group === 'string',
  'It is no construct and no Ref.',
  "Pass a construct, or a Ref such as Ref.kind('postgresql.cnpg.io', 'Cluster').",
);

const MOVE = shape<MoveOptions & { what: unknown }>({
  what: nonEmptyListOf(part),
  from: dnsLabel,
  phase: oneOf(['prepare', 'finish']),
});

/** The objects and releases inside a construct. A Ref stands for itself. */
function refsOf(what: Part, units: readonly UnitSpec[]): Ref[] {
  if (!Construct.isConstruct(what)) return [what];
  const { path } = what.node;
  const isPart = ({ origin }: Pick<UnitSpec, 'origin'>): boolean =>
    origin.path.startsWith(path) && /^($|[/ ])/.test(origin.path.slice(path.length));
  return units.flatMap(({ objects, releases }) => [
    ...objects.filter(isPart).map(({ manifest }) => refOf(manifest)),
    ...releases.filter(isPart).map(({ namespace, name }) => Ref.release(namespace, name)),
  ]);
}

type Intent = Exclude<keyof Intents, 'protect'>;

/** The changes that a cluster's code says are meant. */
export class DeclaredChanges {
  private readonly intents: Record<Intent, Ref[]> = { remove: [], abandon: [], replace: [] };
  private readonly moves: (MoveOptions & { what: readonly Part[]; origin: CallSite })[] = [];
  private readonly protections: { what: Part; origin: CallSite }[] = [];

  add(intent: Intent, what: readonly Ref[], origin: CallSite): void {
    checkProps(origin, refs, what);
    this.intents[intent].push(...what);
  }

  protect(parts: readonly Part[], origin: CallSite): void {
    checkProps(origin, nonEmptyListOf(part), parts);
    this.protections.push(...parts.map((what) => ({ what, origin })));
  }

  planIntents(units: readonly UnitSpec[], findings: Finding[]): Intents {
    const protect = this.protections.flatMap(({ what, origin }) => {
      const isNamed = (unit: UnitSpec): boolean =>
        !Construct.isConstruct(what) && refKey(what) === refKey(Ref.unit(unit.name));
      const found = units.find(isNamed)?.objects.map(({ manifest }) => refOf(manifest)) ?? refsOf(what, units);
      const fix =
        'Pass a construct of this cluster. For the objects of a kustomize folder, pass their Refs or their kind.';
      if (found.length === 0) findings.push(error('invalid-prop', { origin }, 'This has no object to protect.', fix));
      return found.map((ref) => ({ ...ref, origin }));
    });
    return { ...this.intents, protect };
  }

  addMove(what: readonly Part[], options: MoveOptions, origin: CallSite): void {
    checkProps(origin, MOVE, { ...options, what });
    this.moves.push({ ...options, what, origin });
  }

  planMoves(units: readonly UnitSpec[], findings: Finding[]): MovePlan[] {
    return this.moves.map((move) => {
      const what = move.what.flatMap((one) => refsOf(one, units));
      if (what.length === 0) {
        const fix =
          'Pass constructs of this cluster. For a kustomize folder, run "keelson lock" and pass the Ref of one of its objects.';
        findings.push(error('invalid-prop', move, 'Nothing that moves is in this cluster.', fix));
      }
      return { ...move, what };
    });
  }
}
