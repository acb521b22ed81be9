// Fields that the API server lets change, but whose change can lose data. Each watch reads its facts from an object,
// and judges the step from the old facts to the new.

import type { Facts } from '../../model/formats/plan-record';
import { at, groupKindOf, listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { exceeds } from '../schemas/quantity';
import { droppedFields, fieldOutline } from './crd-fields';
import { storageOf, type ReadObject } from './holds-data';

export interface Loss {
  /** `refused`: the API server turns the change down. `likely`: it depends on what only the cluster knows. */
  readonly type: 'certain' | 'likely' | 'refused';
  /** Follows the name of the object. */
  readonly what: string;
}

interface Watch {
  /** Absent: any kind. */
  readonly kinds?: readonly string[];
  read(manifest: Manifest, object: ReadObject): Partial<Facts>;
  judge(was: Partial<Facts>, now: Partial<Facts>): Loss[];
}

const MAX_NAMES = 5;
const words = (text = ''): string[] => text.split(' ').filter(Boolean);
const loss = (isLost: unknown, type: Loss['type'], what: string): Loss[] => (isLost ? [{ type, what }] : []);
const some = (names: readonly string[]): string =>
  names.slice(0, MAX_NAMES).join(', ') + (names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : '');

const scaling: Watch = {
  kinds: ['apps/StatefulSet'],
  read({ spec }) {
    if (listAt(spec, 'volumeClaimTemplates').length === 0) return {};
    const policy = at(spec, 'persistentVolumeClaimRetentionPolicy');
    return {
      ordinals: [at(spec, 'ordinals', 'start') ?? 0, at(spec, 'replicas') ?? 1].map(Number).join(' '),
      whenScaled: textAt(policy, 'whenScaled'),
      whenDeleted: textAt(policy, 'whenDeleted'),
    };
  },
  judge(was, now) {
    const [oldStart = 0, oldCount = 0] = words(was.ordinals).map(Number);
    const [start = 0, count = 0] = words(now.ordinals).map(Number);
    const losesPods = oldCount > 0 && (start > oldStart || start + count < oldStart + oldCount);
    const step = start === oldStart ? `from ${oldCount} to ${count} replicas` : `from ordinal ${oldStart} to ${start}`;
    const what = `goes ${step} with "whenScaled: Delete". Kubernetes deletes the PVCs of the pods that go`;
    return loss(losesPods && now.whenScaled === 'Delete', 'certain', what);
  },
};

const mounts: Watch = {
  kinds: ['apps/Deployment', 'apps/DaemonSet', 'apps/StatefulSet'],
  read({ spec }) {
    const volumes = listAt(spec, 'template', 'spec', 'volumes');
    const claims = volumes.flatMap((volume) => textAt(volume, 'persistentVolumeClaim', 'claimName') ?? []);
    return { claims: claims.sort().join(' ') || undefined };
  },
  judge(was, now) {
    const gone = words(was.claims).filter((name) => !words(now.claims).includes(name));
    return loss(gone.length, 'likely', `no longer mounts the PVC ${some(gone)}. Its pods restart without that data`);
  },
};

const reclaiming: Watch = {
  kinds: ['/PersistentVolume'],
  read: ({ spec }) => ({ reclaimPolicy: textAt(spec, 'persistentVolumeReclaimPolicy') ?? 'Retain' }),
  judge: (was, { reclaimPolicy = 'Retain' }) => {
    const what = `gets the reclaim policy ${reclaimPolicy}. Its data is deleted with its PVC, or at once if it has been released`;
    return loss(was.reclaimPolicy === 'Retain' && reclaimPolicy !== 'Retain', 'certain', what);
  },
};

const schemas: Watch = {
  kinds: ['apiextensions.k8s.io/CustomResourceDefinition'],
  read({ spec }) {
    const versions = listAt(spec, 'versions');
    const stored = versions.find((version) => at(version, 'storage') === true);
    return {
      versions: versions.map((version) => textAt(version, 'name')).join(' '),
      storedVersion: textAt(stored, 'name'),
      conversion: textAt(spec, 'conversion', 'strategy'),
      fields: fieldOutline(at(stored, 'schema', 'openAPIV3Schema')),
    };
  },
  judge(was, now) {
    const { storedVersion = '' } = was;
    const gone = words(was.versions).filter((name) => !words(now.versions).includes(name));
    if (gone.includes(storedVersion))
      return loss(true, 'refused', `loses the version ${storedVersion}, in which its objects are stored`);
    const isConverted = now.storedVersion !== storedVersion && now.conversion === 'Webhook';
    const fields = isConverted ? [] : droppedFields(was.fields ?? '', now.fields ?? '');
    return [
      ...loss(fields.length, 'certain', `loses ${some(fields)}. The API server drops that from every stored object`),
      ...loss(gone.length, 'likely', `loses ${some(gone)}. The API server refuses that if objects were ever stored so`),
    ];
  },
};

/** Each operator has its own rules, but none keeps data that it is no longer asked to store. */
const storage: Watch = {
  read: (_manifest, object) =>
    Object.fromEntries(storageOf(object).map(({ type, path, value }) => [`${type} ${path}`, value])),
  judge(was, now) {
    const keysOf = (facts: object): string[] => Object.keys(facts).filter((key) => /^(size|class|template) /.test(key));
    if (keysOf(was).length > 0 && keysOf(now).length === 0)
      return loss(true, 'certain', 'no longer asks for storage. Its operator may start it without its data');
    return keysOf(was).flatMap((key) => {
      const [[type, path = ''], old = '', value] = [words(key), was[key], now[key]];
      if (value === undefined)
        return loss(type !== 'template', 'likely', `no longer has ${path}. Its operator may give up that volume`);
      const what = `changes ${path} from ${old} to ${value}`;
      return type === 'size'
        ? loss(
            exceeds(old, value),
            'certain',
            `${what}. A volume cannot shrink, so its operator must refuse or replace it`,
          )
        : loss(old !== value, 'likely', `${what}. A volume cannot change its class, so its operator may replace it`);
    });
  },
};

const databases: Watch = {
  kinds: ['postgresql.cnpg.io/Database'],
  read: ({ spec }) => ({ ensure: textAt(spec, 'ensure') ?? 'present' }),
  judge: (was, now) =>
    loss(
      was.ensure === 'present' && now.ensure === 'absent',
      'certain',
      'gets "ensure: absent". Its operator drops the database',
    ),
};

const nestedSyncs: Watch = {
  read(_manifest, { engineObject }) {
    const sync = engineObject?.sync;
    return sync ? { content: sync.content.join(', '), prunes: String(sync.prunes) } : {};
  },
  judge: ({ content: old }, { content, prunes }) => {
    const isLost = prunes === 'true' && old?.split(', ').some((part) => part && !content?.split(', ').includes(part));
    const what = `changes from "${old ?? ''}" to "${content ?? ''}". It prunes, and Keelson cannot read what it would delete`;
    return loss(isLost, 'certain', what);
  },
};

/** A finished Job that is gone this soon is hardly in the way of the next one. */
const SHORT_TTL_SECONDS = 600;

const expiry: Watch = {
  kinds: ['batch/Job'],
  read: ({ spec }) =>
    Number(at(spec, 'ttlSecondsAfterFinished') ?? NaN) <= SHORT_TTL_SECONDS ? { expires: 'soon' } : {},
  judge: () => [],
};

const WATCHES = [scaling, expiry, mounts, reclaiming, schemas, storage, databases, nestedSyncs];

export function watchedFieldsOf(object: ReadObject): Facts {
  const { manifest } = object;
  const [kind, facts]: [string, Facts] = [groupKindOf(manifest), {}];
  for (const watch of WATCHES) {
    if (watch.kinds?.includes(kind) === false) continue;
    for (const [name, value] of Object.entries(watch.read(manifest, object)))
      if (value !== undefined) facts[name] = value;
  }
  return facts;
}

export function lossesBetween(was: Facts, now: Facts): Loss[] {
  return WATCHES.flatMap((watch) => watch.judge(was, now));
}
