import type { AppliedUnit, EngineOutput } from '../../model/cluster/driver';
import { asUnitSync, type EngineHealth, type Expectation, type UnitSync, wordsOf } from '../../model/cluster/health';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { lookupIn } from '../../model/kubernetes/lookup';
import { at, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { Ref, refFromFields } from '../../model/kubernetes/ref';
import type { EngineKit } from '../kit';
import { isConfigSync, ROOT, SYNC_GROUP, SYSTEM_NAMESPACE, unitSyncId } from './names';
import { readChartSync, syncOf } from './read';
import { needsSync } from './render';
import type * as Reader from './repository/reader';
import { configSyncHealth } from './status';

const TITLE = 'Config Sync';
const PROGRAM = { engine: TITLE, label: { key: 'app', value: 'reconciler-manager' } };
const ROOT_KIND = { apiVersion: `${SYNC_GROUP}/v1beta1`, kind: 'RootSync', plural: 'rootsyncs' };

function readUnit(unit: PlacedUnit, { rootObjects, unitObjects }: EngineOutput, cluster: PlacedCluster): AppliedUnit {
  const isOwn = ({ kind, metadata: { name, namespace = '' } }: Manifest): boolean =>
    name === unitSyncId(unit, { kind: kind === 'RootSync' ? kind : 'RepoSync', namespace }).name;
  const [sync, own] = [rootObjects.filter(isConfigSync).find(isOwn), unitObjects?.get(unit.name) ?? []];
  const [{ prunes, cascades }, inRoot] = [unit.policy, !sync && needsSync(unit, cluster)];
  // The root prunes a unit that is gone like any other object.
  const isDeleted = sync ? syncOf(sync).cascades : cascades || (inRoot && prunes);
  const chartSyncs = own.filter(isConfigSync);
  return {
    record: { prune: prunes, cascades: isDeleted || undefined, inRoot: inRoot || undefined },
    releases: unit.releases.map((release, index) => {
      const object = chartSyncs[index];
      return object ? { ...readChartSync(object, lookupIn(own)), place: object.kind } : release;
    }),
    // Config Sync never deletes an object to update it, and applies hooks as plain objects.
    recreationOf: () => undefined,
  };
}

const originOf: EngineHealth['originOf'] = (sync) => {
  const git = [at(sync, 'spec', 'git')];
  return { path: wordsOf(git, 'dir'), source: wordsOf(git, 'branch', 'revision') };
};

/** The root is in no folder, because no sync may contain itself. */
function syncsOf({ engine, folder, branch, objects, units }: Expectation): UnitSync[] {
  if (engine !== TITLE) return [];
  const { kind, ...metadata } = ROOT;
  return [
    asUnitSync({ apiVersion: ROOT_KIND.apiVersion, kind, metadata, spec: { git: { branch, dir: folder } } }),
    ...objects.filter(isConfigSync).map(asUnitSync),
    ...units.flatMap(({ name, objects: own }) =>
      own.filter(isConfigSync).map((object) => ({ unit: `${name}/${object.metadata.name}`, object })),
    ),
  ];
}

export const configSync: EngineKit = {
  title: TITLE,
  starter: {
    name: 'config-sync',
    type: 'ConfigSync',
    unit: 'config-sync',
    namespace: SYSTEM_NAMESPACE,
    decryptsSops: false,
  },
  loginFormat: {
    ssh: { ssh: 'privateKey', known_hosts: 'knownHosts' },
    https: ['username', 'token'],
    chart: ['username', 'password'],
  },
  readObject: (manifest) => (isConfigSync(manifest) ? { sync: syncOf(manifest) } : undefined),
  readUnit,
  releasesIn: (objects) =>
    objects
      .filter((object) => isConfigSync(object) && at(object, 'spec', 'helm'))
      .map((sync) => readChartSync(sync, lookupIn(objects))),
  installation: {
    programs: [{ ...PROGRAM, images: /^reconciler-manager$/ }],
    rootKind: ROOT_KIND,
    plannedImages(_releases, install) {
      const version = /\/v(\d+\.\d+\.\d+)[^/]*\/[^/]+$/.exec(install?.manifest.location ?? '')?.[1];
      const fix = 'Set "version" on ConfigSync to the version that runs.';
      return install ? [{ ...PROGRAM, name: 'reconciler-manager', version, fix }] : [];
    },
    applierOf: (metadata) => textAt(metadata, 'annotations', 'configsync.gke.io/manager')?.replace(/^.*_/, ''),
  },
  syncText: /^(?=[^]*configsync\.gke\.io\/)[^]*\bkind["']?: *["']?R(oot|epo)Sync\b/,
  signText:
    /\bconfigsync\.gke\.io\/|\bconfigmanagement\.gke\.io\/(managed|\w+-selector|v1\s+kind: Repo\b)|\bclient\.lifecycle\.config\.k8s\.io\/|\bconfig_sync *\{|\bnomos vet\b/,
  async inventoryOf(live, objects) {
    const { namespace, name } = live.metadata;
    const group = /^(Root|Repo)Sync$/.test(live.kind)
      ? await objects.get(Ref.object('kpt.dev', 'ResourceGroup', namespace, name))
      : undefined;
    return group && listAt(group, 'spec', 'resources').map(refFromFields);
  },
  health: {
    syncsOf,
    originOf,
    async judge(live, { object, root }, find, isCurrent) {
      const [own, top, { namespace, name }] = [originOf(object), originOf(root), object.metadata];
      const group = await find({ apiVersion: 'kpt.dev/v1alpha1', kind: 'ResourceGroup' }, namespace, name);
      return configSyncHealth(
        live,
        group,
        own.source === top.source && own.path.startsWith(top.path) ? isCurrent : () => true,
      );
    },
  },
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  reader: (context) => new (require('./repository/reader') as typeof Reader).ConfigSyncReader(context),
};
