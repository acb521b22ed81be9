// The Kubernetes client beside kubectl, and mistakes that end the app.
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { proxyFor } from '../../lib/io/kubernetes/proxy';
import { useLab } from '../lab/lab';
import { startRedirectingProxy } from '../lab/mock-server';
import { KEELSON, Project } from '../lab/project';
import { createCertificate } from '../lab/tls';

const lab = useLab();
const app = (code = '') => `import * as k from 'keelson';
export const fleet = new k.Fleet();
const cluster = new k.Cluster(fleet, 'oak', { repo: k.GitRepo.url('https://127.0.0.1:1/a/b'), kubeContext: 'oak' });
new k.FluxBootstrap(cluster, 'flux');
${code}`;

describe('behind a proxy, with a plug-in and a busy server', () => {
  const project = new Project(lab, 'client', { 'clusters/index.ts': app() });
  const runs = lab.write('runs', '');
  const state = { busyUntil: 0, busyMs: 0, refused: '' };
  const takeRuns = () =>
    [
      readFileSync(runs, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
      rmSync(runs),
    ][0]!;

  beforeAll(async () => {
    const tls = await createCertificate(lab, 'api', ['api.example.test']);
    const server = createServer(tls, ({ headers }, response) => {
      state.busyUntil ||= Date.now() + state.busyMs;
      const isBusy = Date.now() < state.busyUntil;
      const status = isBusy ? 429 : !headers.authorization || headers.authorization === state.refused ? 401 : 200;
      response
        .writeHead(status, { 'content-type': 'application/json', ...(isBusy && { 'retry-after': '1' }) })
        .end('{ "items": [] }');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    lab.onStop(() => server.close().closeAllConnections());
    const HTTPS_PROXY = await startRedirectingProxy(lab, {
      'api.example.test': { host: `127.0.0.1:${(server.address() as AddressInfo).port}` },
    });
    const plugin = lab.write(
      'plugin.sh',
      `#!/bin/sh
echo "$KUBERNETES_EXEC_INFO" | tr -d '\\n' >> ${runs}; echo >> ${runs}
echo 'Touch your key.' >&2
[ -t 0 ] && read code
echo '{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"token":"t'$code$(wc -l < ${runs})'"}}'`,
      0o755,
    );
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: plugin,
      provideClusterInfo: true,
      interactiveMode: 'IfAvailable',
    };
    const config = {
      clusters: [
        { name: 'oak', cluster: { server: 'https://api.example.test', 'certificate-authority': tls.certFile } },
      ],
      users: [{ name: 'oak', user: { exec } }],
      contexts: [{ name: 'oak', context: { cluster: 'oak', user: 'oak' } }],
    };
    Object.assign(project.env, { HTTPS_PROXY, KUBECONFIG: lab.write('kubeconfig', JSON.stringify(config)) });
  });

  test('it runs the plug-in once, tells it what kubectl tells, and waits as the server asks', async () => {
    await project.run('kubectl', '--context', 'oak', 'get', '--raw', '/api');
    const [{ spec }] = takeRuns();
    Object.assign(state, { busyUntil: 0, busyMs: 3500 });
    const { output } = await project.keelson('status');
    expect(output).toMatch(/the engine is not running there[^]*Touch your key/);
    const own = takeRuns();
    expect(own).toHaveLength(1);
    expect(spec).toMatchObject({
      ...own[0].spec,
      cluster: {
        server: own[0].spec.cluster.server,
        'certificate-authority-data': own[0].spec.cluster['certificate-authority-data'],
      },
    });
  });

  test('a token that the server refuses is replaced once', async () => {
    state.refused = 'Bearer t1';
    expect([(await project.keelson('status')).output, takeRuns().length]).toEqual([
      expect.stringContaining('not running there'),
      2,
    ]);
  });

  test('on a terminal the plug-in can ask', async () => {
    const script = `
      const child = require('@cdktf/node-pty-prebuilt-multiarch').spawn(process.execPath, process.argv.slice(1), {});
      child.onData((text) => (process.stdout.write(text), text.includes('Touch') && child.write('123\\r')));
      child.onExit(() => process.exit(0));`;
    expect(await project.run(process.execPath, '--eval', script, KEELSON, 'status')).toContain('not running there');
    expect(takeRuns()).toMatchObject([{ spec: { interactive: true } }]);
  });
});

test.each([
  ['https://api.corp.test', '', true],
  ['https://127.0.0.2:6443', '', false],
  ['https://10.1.2.3', 'a.test, 10.0.0.0/8', false],
  ['https://[fd00::1]', '10.0.0.0/8', true],
  ['https://api.corp.test', 'corp.test', false],
  ['https://corp.test', '.corp.test', true],
  ['https://api.corp.test', 'p.test,corp.test:6443', true],
  ['https://api.corp.test', '*', false],
])('%s with NO_PROXY=%s goes through the proxy: %s', (server, NO_PROXY, isProxied) => {
  const replaced = jest.replaceProperty(process, 'env', { https_proxy: 'proxy.test:3128', NO_PROXY });
  expect(proxyFor(server)).toBe(isProxied ? 'http://proxy.test:3128' : undefined);
  replaced.restore();
});

describe('an ordinary mistake in the app', () => {
  const project = new Project(lab, 'mistakes', {});

  test.each([
    ["new k.Unit(cluster, 'a');\nnew k.Unit(cluster, 'a');", /\(clusters\/index.ts:6\)[^]*an id of its own/],
    ["require('node:fs').readFileSync('absent.pem');", /\(clusters\/index.ts:5\)[^]*absent.pem[^]*Correct the path/],
    ["import './absent';", /Cannot find module '.\/absent'[^]*Correct the import/],
    ['new k.Unit(cluster,, );', /index.ts:5:\d+: ERROR/],
    ['undefinedName();', /index.ts:5\)[^]*KEELSON_DEBUG/],
  ])('gives a finding and no stack: %s', async (code, message) => {
    project.write('clusters/index.ts', app(code));
    const { status, output } = await project.keelson('synth');
    expect([status, output]).toEqual([1, expect.stringMatching(message)]);
    expect(output).not.toMatch(/^\s+at /m);
  });

  test('with --strict, a warning fails and nothing is written', async () => {
    const yaml = '{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } } # $imagepolicy';
    project.write(
      'clusters/index.ts',
      app(`new k.Manifests(new k.Unit(cluster, 'a', { namespace: 'a' }), 'm', { yaml: '${yaml}' });`),
    );
    expect((await project.keelson('synth', '--strict')).status).toBe(1);
    expect(() => project.read('gitops/oak/manifests.yaml')).toThrow('ENOENT');
    expect((await project.keelson('synth')).status).toBe(0);
  });
});
