import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { aboutFile, refuse } from '../../model/findings/finding';
import { SERVICE_RANGES } from '../../pipeline/rehearsal/for-server';
import type { ServerPrograms } from '../programs/server-programs';
import type { Scratch } from '../scratch';
import { controlPlaneArguments } from './control-plane';
import { Kube } from './kube';

const [START_SECONDS, REQUEST_SECONDS] = [90, 120];
/** Webhooks have no backend here, and no controller would take the finalizer off a PVC. */
const DISABLED_PLUGINS = ['MutatingAdmissionWebhook', 'ValidatingAdmissionWebhook', 'StorageObjectInUseProtection'];

async function freePorts(): Promise<[number, number, number]> {
  const servers = [0, 1, 2].map(() => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports as [number, number, number];
}

/** An empty API server, which runs until the scratch stops its programs. */
export async function startThrowawayServer(scratch: Scratch, programs: ServerPrograms): Promise<Kube> {
  const [folder, ports, token] = [scratch.newFolder(), await freePorts(), randomBytes(24).toString('hex')];
  const { minor, isEmulated } = programs;
  const args = controlPlaneArguments({
    folder,
    ports,
    token,
    minor,
    serviceRanges: SERVICE_RANGES,
    disabledPlugins: DISABLED_PLUGINS,
  });
  const logOf = (program: string): string => join(folder, `${basename(program)}.log`);
  const start = (program: string, flags: readonly string[]): ChildProcess =>
    scratch.start(program, flags, logOf(program));
  const children = [
    start(programs.etcd, args.etcd),
    start(programs.apiServer, [...args.apiServer, ...(isEmulated ? [`--emulated-version=1.${minor}`] : [])]),
  ];
  const fail = (program: string, what: string): never => {
    const lastWords = readFileSync(logOf(program), 'utf8').trim().split('\n').slice(-3).join('\n');
    return refuse(
      'install-failed',
      aboutFile(),
      `${program} ${what}.\n${lastWords}`,
      'Try again, or install another version of it.',
    );
  };
  const caFile = join(folder, 'apiserver.crt');
  const kubeconfig = {
    clusters: [{ name: 'own', server: `https://127.0.0.1:${ports[2]}`, caFile, skipTLSVerify: false }],
    users: [{ name: 'own', token }],
    contexts: [{ name: 'rehearsal', cluster: 'own', user: 'own' }],
  };
  const kube = await Kube.connect(kubeconfig, '', 'rehearsal', REQUEST_SECONDS);
  const answers = async (path: string): Promise<boolean> =>
    (await kube.attempt('GET', path, undefined, [0, 401, 403, 404, 429, 500, 503])).status === 200;
  for (const deadline = Date.now() + START_SECONDS * 1000; Date.now() < deadline;) {
    await sleep(100);
    const ended = children.find(
      ({ pid, exitCode, signalCode }) => pid === undefined || (exitCode ?? signalCode) !== null,
    );
    if (ended) fail(ended.spawnfile, 'stopped before it was ready');
    if (existsSync(caFile) && (await answers('/readyz')) && (await answers('/api/v1/namespaces/default'))) return kube;
  }
  return fail(programs.apiServer, `was not ready after ${START_SECONDS} s`);
}
