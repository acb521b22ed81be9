import { ENGINES } from '../../engines';
import type { LiveObjects } from '../../io/kubernetes/live-objects';
import { HELM_HANDLING, isMarked } from '../../model/charts/handling';
import type { EngineObject } from '../../model/cluster/driver';
import type { RepositoryUnit } from '../../model/cluster/stages';
import type { Unchecked } from '../../model/findings/finding';
import type { Manifest } from '../../model/kubernetes/manifest';
import { describeObject, type Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { hasGaps } from '../../pipeline/rules/gaps';

// What the engine has applied, by its own records, and the code no longer has.

export interface Leaving {
  readonly what: string;
  readonly unit: string;
  /** The engine leaves it in the cluster. */
  readonly stays: boolean;
}

const engineObjectOf = (manifest: Manifest): EngineObject | undefined =>
  ENGINES.map((engine) => engine.readObject(manifest)).find(Boolean);
const isRelease = (manifest: Manifest): boolean => engineObjectOf(manifest)?.identity !== undefined;

export class Pruning {
  readonly leaving: Leaving[] = [];
  readonly unchecked: Unchecked[] = [];
  private readonly seen: Set<string>;

  /** `declared` are the keys of all that the code has. */
  constructor(
    private readonly objects: LiveObjects,
    declared: ReadonlySet<string>,
  ) {
    this.seen = new Set(declared);
  }

  private async inventoryOf(live: Manifest): Promise<Ref[]> {
    for (const engine of ENGINES) {
      const inventory = await engine.inventoryOf(live, this.objects);
      if (inventory) return inventory;
    }
    this.unchecked.push({ what: `what ${describeObject(live)} would delete`, why: 'it has no list of its objects' });
    return [];
  }

  /** `holder` is a live sync or release. If it `goes` itself, so does all that it holds. */
  private async visit(holder: Manifest, unit: RepositoryUnit, goes: boolean): Promise<void> {
    for (const ref of await this.inventoryOf(holder)) {
      const live = this.seen.has(refKey(ref)) ? undefined : await this.objects.get(ref);
      this.seen.add(refKey(ref));
      if (!live) continue;
      const marks = unit.marksOf?.(live);
      const stays = isRelease(holder)
        ? (live.kind === 'CustomResourceDefinition' && !live.metadata.annotations?.['meta.helm.sh/release-name']) ||
          isMarked(live.metadata, HELM_HANDLING.keptBy)
        : goes
          ? marks?.survivesCascade === true
          : !unit.policy.prunes || marks?.survivesPrune === true;
      this.leaving.push({ what: describeObject(live), unit: unit.name, stays });
      if (!stays && (isRelease(live) || engineObjectOf(live)?.sync?.cascades)) await this.visit(live, unit, true);
    }
  }

  /** `sync` is the engine's object for the unit. */
  async addUnit(unit: RepositoryUnit, sync: Manifest | undefined): Promise<void> {
    const isWhole = !hasGaps(unit) && !unit.isSuspended && unit.releases.every(({ render }) => render);
    const releases = unit.objects.map(({ manifest }) => manifest).filter(isRelease);
    // An unread chart hides nothing of a unit whose releases keep lists of their own.
    const isOwnKnown =
      isWhole || (!hasGaps(unit) && !unit.isSuspended && unit.releases.every(({ installation }) => installation));
    if (!isWhole) this.unchecked.push({ what: `what "${unit.name}" would delete`, why: 'a part of it was not read' });
    for (const holder of [...(sync && isOwnKnown ? [sync] : []), ...(isWhole ? releases : [])]) {
      const live = await this.objects.get(refOf(holder));
      if (live) await this.visit(live, unit, false);
    }
  }
}
