import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { App } from 'cdk8s';
import { FLEET_CONTEXT } from '../../constructs/core/cluster';
import { fleetSource } from '../../constructs/core/fleet-source';
import { GitRepo } from '../../constructs/core/git-repo';
import { ENGINES } from '../../engines/index';
import { ChartStore } from '../../io/charts/cache';
import { lockReleases } from '../../io/charts/update-lock';
import { replaceFile } from '../../io/replace-file';
import type { ClusterOutput, ClusterResult, Files, LockInputs } from '../../model/cluster/result';
import { rowOf } from '../../model/findings/codes';
import { collecting, type Finding } from '../../model/findings/finding';
import { emptyLock, formatLock, type Lock, LOCK_FILE } from '../../model/formats/lock';
import { listAt, mergeValues, type Values } from '../../model/kubernetes/manifest';
import { refFromKey, refKey } from '../../model/kubernetes/ref';
import { APPLIED_BY } from '../../pipeline/order/nested';
import { lockFolder } from '../lock/folder';
import { buildSource } from '../synth/build';
import { declareCluster, type ImportedCluster, type ImportedUnit, ROOT_UNIT } from './program';

// Builds an imported cluster in memory until synth has no error left, and compares the result with the old repository.

const MAX_ROUNDS = 8;
const OLD_FINDING = 'The imported repository had this too.';
/** A unit with one of these errors was not written as it should be, whatever a suppression says. */
const OF_THE_IMPORT = /^(invalid-(prop|object)|outside-folder|private-file|missing-file|build-failed)$/;

export interface Settled {
  readonly lock: Lock;
  readonly files?: Files;
  /** The old units that must be tried in another form, with the reason. */
  readonly failed: ReadonlyMap<string, string>;
  /** What was suppressed. */
  readonly findings: readonly Finding[];
}

export class Workshop {
  /** `folder` has the project's files, and is Keelson's to write in. */
  constructor(
    private readonly folder: string,
    private readonly repo: GitRepo,
  ) {}

  private build(imported: ImportedCluster): Pick<ClusterResult, 'findings' | 'output'> & Partial<ClusterResult> {
    const [findings, results] = [[] as Finding[], [] as ClusterResult[]];
    collecting(findings, () => {
      const fleet = new App();
      fleet.node.setContext(FLEET_CONTEXT, { lockFile: join(this.folder, LOCK_FILE) });
      declareCluster(fleet, imported, this.repo, this.folder);
      buildSource(fleetSource(fleet), (result) => results.push(result));
    });
    return results[0] ?? { findings };
  }

  /** As "keelson lock" would, for what needs no network. */
  private async lock(inputs: LockInputs, findings: Finding[]): Promise<Lock> {
    const [file, releases] = [
      join(this.folder, LOCK_FILE),
      inputs.releases.filter(({ chart }) => chart.repository === ''),
    ];
    const { lock } = await lockReleases([{ ...inputs, releases }], emptyLock(), {
      store: new ChartStore(file),
      pulls: 'none',
      drivers: ENGINES,
    });
    for (const folder of inputs.folders) await lockFolder(folder, lock, findings);
    replaceFile(file, formatLock(lock));
    return lock;
  }

  /** Gives whether it has declared any. */
  private declareOrder({ root, units }: ImportedCluster, output: ClusterOutput): boolean {
    const lacking = [root, ...units].flatMap((unit) => {
      const edges = output.units.find(({ name }) => name === unit.name)?.dependsOn ?? [];
      const isInferred = (name: string): boolean =>
        name !== ROOT_UNIT &&
        edges.some((edge) => edge.unit === name && edge.reason !== APPLIED_BY) &&
        !this.isAbove(name, unit, units);
      return [...unit.awaited.keys()]
        .filter((name) => !unit.declared.has(name) && !isInferred(name))
        .map((name) => ({ unit, name }));
    });
    for (const { unit, name } of lacking) unit.declared.add(name);
    return lacking.length > 0;
  }

  private isAbove(name: string, { parent }: ImportedUnit, units: readonly ImportedUnit[]): boolean {
    return parent === name || units.some((unit) => unit.name === parent && this.isAbove(name, unit, units));
  }

  /** The old order has a cycle, which no code can declare. */
  private keepOrderAsText({ units }: ImportedCluster): void {
    for (const unit of units.filter(({ awaited }) => awaited.size > 0)) {
      unit.template = mergeValues(unit.template as Values, {
        spec: { dependsOn: [...listAt(unit.template.spec, 'dependsOn'), ...unit.awaited.values()] },
      });
      unit.declared.clear();
      (unit.awaited as Map<string, unknown>).clear();
    }
  }

  async settle(imported: ImportedCluster): Promise<Settled> {
    rmSync(join(this.folder, LOCK_FILE), { force: true });
    const [failed, suppressed, all] = [new Map<string, string>(), [] as Finding[], [imported.root, ...imported.units]];
    const inputs = this.build(imported).lockInputs;
    const lock = inputs ? await this.lock(inputs, []) : emptyLock();
    for (let round = 0; round < MAX_ROUNDS && failed.size === 0; round++) {
      const { findings, output } = this.build(imported);
      if (output && !this.declareOrder(imported, output))
        return { lock, files: output.files, failed, findings: suppressed };
      for (const finding of findings.filter(({ severity }) => severity === 'error')) {
        const { code, path = '', object, cause } = finding;
        const unmet = cause !== undefined && /^missing-(kind|namespace)$/.test(code) ? refFromKey(cause) : undefined;
        const unit = all.find(({ name }) => name === path.split(/[/ ]/)[1]);
        if (code === 'cycle') this.keepOrderAsText(imported);
        else if (rowOf(code)?.isBinding ?? OF_THE_IMPORT.test(code))
          failed.set(
            (unit ?? imported.root).old ?? '',
            `synth says: ${finding.message.replaceAll(`${this.folder}/`, '').replace(/\.$/, '')}`,
          );
        else if (unmet) {
          if (!imported.existing.some((known) => refKey(known) === cause)) imported.existing.push(unmet);
        } else {
          const [list, entry] = [
            unit ? (unit.props.suppress ??= []) : imported.suppress,
            { code, ...(object && { kind: object.kind, name: object.name }), reason: OLD_FINDING },
          ];
          if (!list.some((known) => isDeepStrictEqual(known, entry))) list.push(entry);
          suppressed.push(finding);
        }
      }
    }
    return {
      lock,
      failed: failed.size > 0 ? failed : new Map([[imported.root.old ?? '', 'its findings do not settle']]),
      findings: suppressed,
    };
  }
}
