import { OTHER_PINS } from '../../../model/charts/chart-pins';
import type { PrivateImages } from '../../core/images';
import { SET_UP, START } from './scripts';

const IMAGE = `${OTHER_PINS.softServe.image}:${OTHER_PINS.softServe.version}`;
export const SSH_PORT = 23231;
/** `nobody` in the image. ssh refuses to run as a user that has no name. */
const USER = 65534;

export interface ServerProps {
  readonly name: string;
  readonly repository: string;
  readonly engineMayPush: boolean;
  readonly publicUrl: string;
  readonly adminKeys: readonly string[];
  readonly images?: PrivateImages;
}

/** The spec of the server's Deployment. Its claim and its Secret have the same name as itself. */
export function serverSpec({ name, repository, engineMayPush, publicUrl, adminKeys, images }: ServerProps): object {
  const env = {
    KEYS: '/keys',
    SCRATCH: '/tmp',
    HOME: '/tmp',
    // Without comments, in which Kubernetes would expand $(…).
    ADMIN_KEYS: adminKeys.map((key) => key.trim().split(' ').slice(0, 2).join(' ')).join('\n'),
    REPOSITORY: repository,
    ACCESS: engineMayPush ? 'read-write' : 'read-only',
    SOFT_SERVE_DATA_PATH: '/soft-serve',
    SOFT_SERVE_SSH_KEY_PATH: '/keys/host',
    SOFT_SERVE_SSH_LISTEN_ADDR: `:${SSH_PORT}`,
    SOFT_SERVE_SSH_PUBLIC_URL: publicUrl,
    SOFT_SERVE_ANON_ACCESS: 'no-access',
    SOFT_SERVE_ALLOW_KEYLESS: 'false',
    ...Object.fromEntries(['GIT', 'HTTP', 'LFS', 'STATS'].map((server) => [`SOFT_SERVE_${server}_ENABLED`, 'false'])),
  };
  const container = {
    name: 'server',
    image: images?.image(IMAGE) ?? IMAGE,
    command: ['sh', '-c', START],
    env: Object.entries(env).map(([key, value]) => ({ name: key, value })),
    ports: [{ name: 'ssh', containerPort: SSH_PORT }],
    readinessProbe: { exec: { command: ['sh', '-c', SET_UP] }, periodSeconds: 5, timeoutSeconds: 30 },
    resources: { requests: { cpu: '50m', memory: '128Mi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    volumeMounts: [
      { name: 'data', mountPath: env.SOFT_SERVE_DATA_PATH },
      { name: 'keys', mountPath: env.KEYS, readOnly: true },
      { name: 'scratch', mountPath: env.SCRATCH },
    ],
  };
  const labels = { 'app.kubernetes.io/name': name };
  const pod = {
    automountServiceAccountToken: false,
    // Kubernetes would name the variables of this Service SOFT_SERVE_…, like the server's settings.
    enableServiceLinks: false,
    imagePullSecrets: images?.pullSecrets.length ? images.pullSecrets : undefined,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      fsGroup: USER,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [container],
    volumes: [
      { name: 'data', persistentVolumeClaim: { claimName: name } },
      { name: 'keys', secret: { secretName: name } },
      { name: 'scratch', emptyDir: {} },
    ],
  };
  // One SQLite file, so never two pods.
  return {
    replicas: 1,
    strategy: { type: 'Recreate' },
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: pod },
  };
}
