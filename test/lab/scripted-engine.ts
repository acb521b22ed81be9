import type { ClusterOutput, UnitOutput } from '../../lib/model/cluster/result';
import { PLAN_FILE, type UnitRecord } from '../../lib/model/formats/plan-record';
import { refKey, refOf } from '../../lib/model/kubernetes/ref';
import type { Kube } from './kube';

type Step = UnitOutput & Pick<UnitRecord, 'prune' | 'cascades'>;

/** Applies units as an engine does, with no guard in the way, so that a test can watch a refused change fail. */
export class ScriptedEngine {
  private readonly applied = new Map<string, { objects: any[]; cascades?: boolean }>();
  private units: Step[] = [];

  constructor(private readonly kube: Kube) {}

  /** The test runs the controllers itself, so their charts are left out. */
  push({ units, files }: ClusterOutput) {
    const records: UnitRecord[] = JSON.parse(String(files.get(PLAN_FILE))).units;
    this.units = units
      .filter(({ releases }) => releases.length === 0)
      .map((unit) => ({ ...records.find(({ name }) => name === unit.name)!, ...unit }));
  }

  private async remove(objects: any[]) {
    const items = objects.filter(({ kind }) => kind !== 'Namespace');
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    if (items.length > 0) await this.kube.kubectl(['delete', '--ignore-not-found', '--wait=false', '-f', '-'], list);
  }

  private async sync({ name, objects: planned, cascades, prune }: Step) {
    const [objects, old] = [[...planned], this.applied.get(name)?.objects ?? []];
    if (JSON.stringify(objects) !== JSON.stringify(old)) await this.kube.apply(objects);
    const keys = objects.map((one) => refKey(refOf(one)));
    if (prune) await this.remove(old.filter((one) => !keys.includes(refKey(refOf(one)))));
    this.applied.set(name, { objects, cascades });
  }

  /** Tries every unit again, and gives a line for each that fails. */
  async pending() {
    const failures: string[] = [];
    for (const unit of this.units) await this.sync(unit).catch((refusal) => failures.push(`${unit.name}: ${refusal}`));
    for (const [name, { objects, cascades }] of this.applied) {
      if (this.units.some((unit) => unit.name === name)) continue;
      if (cascades) await this.remove(objects);
      this.applied.delete(name);
    }
    return failures;
  }
}
