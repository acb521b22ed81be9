import { join } from 'node:path';
import { ApiObject, type ApiObjectProps } from 'cdk8s';
import type { Construct } from 'constructs';
import { Cluster } from '../../constructs/core/cluster';
import { GitRepo } from '../../constructs/core/git-repo';
import { HelmRelease, type HelmReleaseProps } from '../../constructs/core/helm-release';
import { Manifests } from '../../constructs/core/manifests';
import { Unit } from '../../constructs/core/unit';
import type { EngineImporter } from '../../engines/importer';
import type { EngineKit } from '../../engines/kit';
import type { ObjectTemplate } from '../../model/cluster/engine-view';
import type { Suppression } from '../../model/findings/finding';
import type { Values } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';

// An imported cluster as data. It can be built in memory, and printed as TypeScript.

/** By the keys of a field, joined with line breaks. The empty key is for the whole. */
export type Comments = ReadonlyMap<string, string>;

export interface Part {
  readonly type: 'ApiObject' | 'HelmRelease' | 'Manifests';
  readonly id: string;
  /** Paths start at the project's folder. */
  readonly props: Values;
  readonly comments?: Comments;
}

export interface ImportedUnit {
  readonly name: string;
  /** Its name in the old repository. */
  readonly old?: string;
  readonly props: { namespace?: string; prune?: boolean; suppress?: Suppression[] };
  template: ObjectTemplate;
  /** The name of a unit. Absent for the root. */
  readonly parent?: string;
  /** The units that it waited for, each with the entry that said so. */
  readonly awaited: ReadonlyMap<string, unknown>;
  /** Those of them that the code must declare. */
  readonly declared: Set<string>;
  readonly parts: readonly Part[];
}

export interface ImportedCluster {
  readonly name: string;
  readonly engine: EngineKit;
  readonly importer: EngineImporter;
  readonly home: string;
  /** The engine's own construct. Its `parent` may be 'none'. */
  readonly root: ImportedUnit;
  readonly units: readonly ImportedUnit[];
  readonly existing: Ref[];
  readonly suppress: Suppression[];
  /** The syncs that stay as they are, each with the reason. */
  readonly carried: ReadonlyMap<string, string>;
}

export const ROOT_UNIT = 'root';

export function engineProps({ root: { props }, home, engine }: ImportedCluster): Values {
  return {
    install: 'existing',
    namespace: home === engine.starter.namespace ? undefined : home,
    prune: props.prune,
    suppress: props.suppress,
  };
}

/** `folder` has the project's files. */
export function declareCluster(scope: Construct, imported: ImportedCluster, repo: GitRepo, folder: string): void {
  const { name, root, units, existing, suppress } = imported;
  const cluster = new Cluster(scope, name, { repo, existing, suppress });
  const engine = imported.importer.declare(cluster, ROOT_UNIT, definedPart(engineProps(imported)));
  const made = new Map<string | undefined, Unit>([
    [ROOT_UNIT, engine],
    ...units.map((unit) => [unit.name, new Unit(cluster, unit.name, unit.props)] as const),
  ]);
  const placed = (props: Values, ...keys: string[]): Values =>
    Object.fromEntries(
      Object.entries(props).map(([key, value]) => [key, keys.includes(key) ? join(folder, String(value)) : value]),
    );
  for (const { name: id, template, parent, declared, parts } of [root, ...units]) {
    const unit = made.get(id) ?? engine;
    engine.configure(unit, { template, parent: parent === 'none' ? parent : made.get(parent) });
    for (const other of declared) unit.addDependency(made.get(other) ?? engine);
    for (const { type, id: partId, props } of parts) {
      if (type === 'ApiObject') new ApiObject(unit, partId, props as ApiObjectProps);
      else if (type === 'Manifests') new Manifests(unit, partId, placed(props, 'file', 'folder'));
      else
        new HelmRelease(unit, partId, {
          ...props,
          chart: placed(props.chart as Values, 'path'),
        } as unknown as HelmReleaseProps);
    }
  }
}

export const definedPart = (props: Values): Values =>
  Object.fromEntries(Object.entries(props).filter(([, value]) => value !== undefined));
