import { Construct } from 'constructs';
import { error, type Finding } from '../model/finding';
import type { Intents, MovePlan, UnitPlan } from '../model/plan';
import { Ref, refOf } from '../model/ref';
import type { CallSite } from './origin';
import { checkProps, rule, shape } from './props';
import { dnsLabel, nonEmptyListOf, oneOf, refs } from './rules';

/** Where the objects of `Cluster.move` come from, and how far the move is. */
export interface MoveOptions {
  /** The name of the unit that held them. */
  readonly from: string;
  /** Ship 'prepare' first, and 'finish' once the cluster has applied that. */
  readonly phase: 'prepare' | 'finish';
}

const MOVE = shape<MoveOptions & { what: unknown }>({
  what: nonEmptyListOf(
    rule(
      (value) => Construct.isConstruct(value) || typeof (value as Ref | undefined)?.group === 'string',
      'It is no construct and no Ref.',
      'Pass the construct that moves.',
    ),
  ),
  from: dnsLabel,
  phase: oneOf(['prepare', 'finish']),
});

/** The changes that a cluster's code says are meant. */
export class DeclaredChanges {
  readonly intents: Record<keyof Intents, Ref[]> = { remove: [], abandon: [], replace: [] };
  private readonly moves: (MoveOptions & { what: readonly (Construct | Ref)[]; origin: CallSite })[] = [];

  add(intent: keyof Intents, what: readonly Ref[], origin: CallSite): void {
    checkProps(origin, refs, what);
    this.intents[intent].push(...what);
  }

  addMove(what: readonly (Construct | Ref)[], options: MoveOptions, origin: CallSite): void {
    checkProps(origin, MOVE, { ...options, what });
    this.moves.push({ ...options, what, origin });
  }

  planMoves(units: readonly UnitPlan[], findings: Finding[]): MovePlan[] {
    const refsOf = ({ node: { path } }: Construct): Ref[] => {
      const isPart = ({ origin }: Pick<UnitPlan, 'origin'>): boolean =>
        origin.path.startsWith(path) && /^($|[/ ])/.test(origin.path.slice(path.length));
      return units.flatMap(({ objects, releases }) => [
        ...objects.filter(isPart).map(({ manifest }) => refOf(manifest)),
        ...releases.filter(isPart).map(({ namespace, name }) => Ref.release(namespace, name)),
      ]);
    };
    return this.moves.map((move) => {
      const what = move.what.flatMap((part) => (Construct.isConstruct(part) ? refsOf(part) : part));
      if (what.length === 0)
        findings.push(
          error(
            'invalid-prop',
            move,
            'Nothing that moves is in this cluster.',
            'Pass constructs of this cluster. For a kustomize folder, run "keelson lock" and pass the Ref of one of its objects.',
          ),
        );
      return { ...move, what };
    });
  }
}
