import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import type { Cluster } from 'keelson';
import { ENGINES } from '../../lib/engines';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { ChartStore } from '../../lib/io/charts/cache';
import { Puller } from '../../lib/io/charts/pull';
import { lockReleases } from '../../lib/io/charts/update-lock';
import { readLock } from '../../lib/io/lock-file';
import type { LockInputs } from '../../lib/model/cluster/result';
import { emptyLock, formatLock } from '../../lib/model/formats/lock';
import { buildSource } from '../../lib/workflows/synth/build';
import { Workbench, type Declare } from '../support/guard';
import { freePort, type Lab } from './lab';

export type ChartServer = Awaited<ReturnType<typeof startChartServer>>;

/** A Helm repository on loopback. Below /private it wants the login ann:secret. */
export async function startChartServer(lab: Lab) {
  const folder = lab.folder('served');
  const state = { requests: [] as string[], refusals: 0 };
  const server = createServer(({ url = '', headers }, response) => {
    state.requests.push(url);
    const file = join(folder, basename(url));
    if (state.refusals-- > 0) response.writeHead(503, { 'retry-after': '1' }).end();
    else if (url.startsWith('/private') && headers.authorization !== `Basic ${btoa('ann:secret')}`)
      response.writeHead(401).end();
    else if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  lab.onStop(() => server.close());
  const url = `http://127.0.0.1:${port}`;
  let count = 0;

  /** Objects are written as JSON. Gives the chart as a HelmRelease takes it. */
  async function publish(name: string, files: Record<string, unknown>, version = '1.0.0') {
    const source = `sources/${++count}/${name}`;
    for (const [path, content] of Object.entries({ 'Chart.yaml': { apiVersion: 'v2', name, version }, ...files }))
      lab.write(`${source}/${path}`, typeof content === 'string' ? content : JSON.stringify(content));
    await lab.run('helm', ['package', join(lab.dir, source), '--destination', folder]);
    await lab.run('helm', ['repo', 'index', folder]);
    return { repository: url, name, version };
  }

  return {
    url,
    state,
    publish,
    packageOf: (name: string, version = '1.0.0') => join(folder, `${name}-${version}.tgz`),
  };
}

/** A Workbench that locks the charts of the server before each synth, with the real Helm. */
export class LockedBench extends Workbench {
  readonly lockFile = join(this.dir, 'keelson.lock');

  constructor(
    private readonly lab: Lab,
    settings: ConstructorParameters<typeof Workbench>[0] = {},
  ) {
    super(settings);
    settings.fleet = { lockFile: this.lockFile };
    Object.assign(process.env, lab.env);
  }

  async lock(declare: (cluster: Cluster, engine: any) => unknown) {
    const inputs: LockInputs[] = [];
    buildSource(fleetSource(this.fleet(declare)), ({ lockInputs }) =>
      // The charts of the engine and the add-ons are not on this machine.
      inputs.push({
        ...lockInputs,
        releases: lockInputs.releases.filter(({ chart }) => !/^(https|oci):/.test(chart.repository)),
      }),
    );
    const puller = new Puller(() => {});
    const options = { store: new ChartStore(this.lockFile), pulls: 'new', puller, drivers: ENGINES } as const;
    const { lock, findings } = await lockReleases(inputs, readLock(this.lockFile) ?? emptyLock(), options);
    puller.close();
    expect(findings).toEqual([]);
    this.lab.write(this.lockFile, formatLock(lock));
  }

  async locked(declare: Declare) {
    await this.lock(declare);
    return this.synth(declare);
  }

  async committed(declare: Declare) {
    await this.lock(declare);
    return this.commit(declare);
  }
}
