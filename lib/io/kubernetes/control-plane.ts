import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

// The command lines of an etcd and a kube-apiserver that listen on loopback only.

export interface ControlPlaneSettings {
  /** An empty folder. */
  readonly folder: string;
  readonly ports: readonly [etcd: number, peer: number, server: number];
  /** That of the one user, who may do everything. */
  readonly token: string;
  /** The minor version that the API server has, or behaves as. */
  readonly minor: number;
  readonly serviceRanges: string;
  readonly disabledPlugins: readonly string[];
}

export function controlPlaneArguments(settings: ControlPlaneSettings): { etcd: string[]; apiServer: string[] } {
  const { folder, ports, token, minor, serviceRanges, disabledPlugins } = settings;
  const [etcd, peer] = [`http://127.0.0.1:${ports[0]}`, `http://127.0.0.1:${ports[1]}`];
  const [keyFile, tokenFile] = [join(folder, 'accounts.key'), join(folder, 'tokens.csv')];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(keyFile, privateKey.export({ type: 'sec1', format: 'pem' }));
  writeFileSync(tokenFile, `${token},admin,admin,system:masters\n`);
  return {
    etcd: [
      `--data-dir=${join(folder, 'etcd')}`,
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      '--unsafe-no-fsync',
    ],
    apiServer: [
      `--etcd-servers=${etcd}`,
      `--secure-port=${ports[2]}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      `--cert-dir=${folder}`,
      `--token-auth-file=${tokenFile}`,
      '--authorization-mode=RBAC',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${keyFile}`,
      `--service-account-signing-key-file=${keyFile}`,
      `--service-cluster-ip-range=${serviceRanges}`,
      '--allow-privileged',
      // On loopback, compressing and queueing only cost time. The last gate needs a newer etcd than conda-forge has.
      '--enable-priority-and-fairness=false',
      `--feature-gates=APIResponseCompression=false${minor === 34 ? ',SizeBasedListCostEstimate=false' : ''}`,
      `--disable-admission-plugins=${disabledPlugins.join()}`,
      // With routing by endpoints, of which there are none, no address of a Service is dialled.
      '--enable-aggregator-routing',
    ],
  };
}
