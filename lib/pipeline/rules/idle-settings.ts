import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster } from '../../model/cluster/stages';
import { type Finding, warning, withCause } from '../../model/findings/finding';
import { ingressBackends } from '../../model/kubernetes/ingress';
import { groupOf, listAt, type Manifest, textsAt } from '../../model/kubernetes/manifest';
import { describeObject, RBAC_API } from '../../model/kubernetes/ref';
import { aboutField } from '../charts/objects';

// Settings that the API server accepts, and that do not do what they seem to.

interface IdleSetting {
  /** Where the object has it. */
  readonly find: (manifest: Manifest) => (string | number)[] | undefined;
  readonly cause: string;
  readonly fix: string;
}

const IDLE_SETTINGS: readonly IdleSetting[] = [
  {
    find(manifest) {
      const rules = groupOf(manifest) === RBAC_API ? listAt(manifest, 'rules') : [];
      // Whoever asks about signers does know wildcards.
      const index = rules.findIndex(
        (rule) => textsAt(rule, 'resourceNames').join() === '*' && !textsAt(rule, 'resources').includes('signers'),
      );
      return index < 0 ? undefined : ['rules', index, 'resourceNames'];
    },
    cause: '"*" is no wildcard in "resourceNames", so that rule allows nothing.',
    fix: 'To allow all names, take "resourceNames" out.',
  },
  {
    find(manifest) {
      const { kind, metadata } = manifest;
      if (kind !== 'Ingress') return undefined;
      const isForTls = ({ port }: { port: unknown }): boolean => port === 443 || port === 'https';
      const usualScheme = ingressBackends(manifest).every(isForTls) ? 'https' : 'http';
      // Traefik takes that scheme from the port anyway.
      const key = Object.keys(metadata.annotations ?? {}).find(
        (one) =>
          one.startsWith('traefik.ingress.kubernetes.io/service.') && metadata.annotations?.[one] !== usualScheme,
      );
      return key === undefined ? undefined : ['metadata', 'annotations', key];
    },
    cause: 'Traefik reads the annotations "traefik.ingress.kubernetes.io/service.*" only on a Service.',
    fix: 'Move it to the Service.',
  },
];

function idleSettingsOf(object: PlannedObject): Finding[] {
  return IDLE_SETTINGS.flatMap(({ find, cause, fix }) => {
    const keys = find(object.manifest);
    if (!keys) return [];
    const message = `${describeObject(object.manifest)}: ${cause}`;
    return withCause(warning('no-effect', aboutField(object, keys), message, fix), cause);
  });
}

export const checkIdleSettings = (cluster: AnyCluster): Finding[] =>
  cluster.isOpenWorld ? objectsOf(cluster).flatMap(idleSettingsOf) : [];
