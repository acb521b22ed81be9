// Every way into Keelson gives the same answer.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { JsonPatch, Testing } from 'cdk8s';
import { App } from 'cdktf';
import { Cluster, ConfigSync, Fleet, FluxBootstrap, HelmRelease, MetalLbPool, Unit } from 'keelson';
import { ClusterStack } from 'keelson/terraform';
import { synthesize } from 'keelson/testing';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { drawnEdges } from '../../lib/pipeline/emit/order-page';
import { checkProject } from '../../lib/workflows/check';
import { messagesIn } from '../../lib/workflows/project/hand-over';
import { buildSource } from '../../lib/workflows/synth/build';
import { synthFleet } from '../../lib/workflows/synth/synth';
import { scratch } from '../support/files';
import { bareCluster, chart, errorsOf, object, parseDocuments, REPO, synth } from '../support/fleet';
import { ENGINES } from '../support/guard';

function overlappingFleet() {
  const fleet = new Fleet({ outdir: scratch() });
  for (const name of ['oak', 'elm']) {
    const cluster = new Cluster(fleet, name, { repo: REPO, kubeContext: name, network: { name: 'office' } });
    new FluxBootstrap(cluster, 'flux');
    new MetalLbPool(cluster, 'lan', { addresses: ['192.0.2.0/28'] });
  }
  return fleet;
}

test('a rule that spans clusters stops synth, the YAML, Terraform and a test alike', () => {
  const codes = [
    errorsOf(() => overlappingFleet().synth()),
    errorsOf(() => overlappingFleet().synthYaml()),
    errorsOf(() => {
      const app = new App({ outdir: scratch() });
      new ClusterStack(app, overlappingFleet().clusters[0]);
      app.synth();
    }),
    synthesize(overlappingFleet()).findings,
  ].map((findings) => findings.map(({ code }) => code));
  expect(codes).toEqual(Array(4).fill(['pool-overlap']));
});

test('under the keelson command, synth throws too, and the command gets the same findings', () => {
  const folder = scratch();
  const thrown = errorsOf(() =>
    synthFleet(
      fleetSource(overlappingFleet()),
      { outdir: scratch(), removedClusters: [] },
      { action: 'guard', folder },
    ),
  );
  expect([...messagesIn(folder)].flatMap(({ summary }) => summary?.findings ?? [])).toEqual(thrown);
});

test('an app that fails is a finding of the command', async () => {
  const folder = scratch();
  writeFileSync(join(folder, 'cdk8s.yaml'), 'app: node -e "process.exit(3)"');
  const here = process.cwd();
  process.chdir(folder);
  try {
    expect((await checkProject()).findings).toMatchObject([{ code: 'app-failed' }]);
  } finally {
    process.chdir(here);
  }
});

test("cdk8s's own methods give what reaches Git", () => {
  const { fleet, cluster } = bareCluster();
  new FluxBootstrap(cluster, 'flux');
  const patches = [{ kind: 'ConfigMap', operations: [JsonPatch.add('/data', { a: 'b' })] }];
  const shop = new Unit(cluster, 'shop', { namespace: 'shop', patches });
  object(shop, 'v1', 'ConfigMap', 'settings');
  object(shop, 'rbac.authorization.k8s.io/v1', 'ClusterRole', 'reader');
  new HelmRelease(shop, 'cache', { chart: chart() });
  const { files, objects } = synth(fleet);
  expect(Testing.synth(shop)).toEqual(parseDocuments(files['shop/manifests.yaml']));
  const texts = (all: unknown[]) => all.map((one) => JSON.stringify(one)).sort();
  expect(texts(parseDocuments(fleet.synthYaml()))).toEqual(texts(objects));
});

test('a result is plain data', () => {
  buildSource(fleetSource(overlappingFleet()), (result) =>
    expect(structuredClone(result).output?.files.size).toBeGreaterThan(3),
  );
  expect.assertions(2);
});

test('a subclass of Cluster may use any member name that the types do not show', () => {
  class Site extends Cluster {
    engine = 'mine';
    compile = 'mine';
  }
  const fleet = new Fleet();
  new FluxBootstrap(new Site(fleet, 'oak', { repo: REPO }), 'flux');
  expect(synth(fleet).codes).toEqual([]);
});

test('the list of known props has only props', () => {
  const [{ fix }] = errorsOf(() => new Unit(bareCluster().cluster, 'a', { qqqqqq: 1 } as any));
  expect(fix.match(/\b(id|namespace)\b/g)).toEqual(['namespace']);
});

test('a misspelt code in "suppress" is reported, and so is the chart of a built-in construct that was not read', () => {
  const { fleet, cluster } = bareCluster({ suppress: [{ code: 'plaintxt-secret', reason: 'Public.' }] });
  new FluxBootstrap(cluster, 'flux');
  expect(synthesize(fleet)).toMatchObject({
    findings: [{ code: 'unknown-code', fix: 'Did you mean "plaintext-secret"?' }],
    unchecked: [{ what: expect.stringContaining('chart flux2') }],
  });
});

test.each(ENGINES)('the lock is made from the values that $name installs after a patch', (Engine) => {
  const { fleet, cluster } = bareCluster();
  const engine: any = new Engine(cluster, 'engine');
  const shop = new Unit(cluster, 'shop', { namespace: 'shop' });
  new HelmRelease(shop, 'db', { chart: chart(), values: { persistence: true } });
  const [kind, values, name] = {
    FluxBootstrap: ['HelmRelease', '/spec/values'],
    ArgoAppOfApps: ['Application', '/spec/source/helm/values'],
    ConfigSync: ['RootSync', '/spec/helm/values', synth(fleet).objects.find(({ spec }) => spec?.helm)?.metadata.name],
  }[Engine.name]!;
  engine.configure(shop, {
    patches: [
      {
        kind,
        name,
        operations: [JsonPatch.replace(values, kind === 'Application' ? 'persistence: false' : { persistence: false })],
      },
    ],
  });
  const releases: any[] = [];
  const { findings } = buildSource(fleetSource(fleet), ({ lockInputs }) => releases.push(...lockInputs.releases));
  expect(findings).toEqual([]);
  expect(releases.find((release) => release.name === 'db').values).toEqual({ persistence: false });
});

test('both halves of a split unit are treated alike by the engine', () => {
  const { fleet, cluster } = bareCluster();
  new ConfigSync(cluster, 'engine');
  const old = new Unit(cluster, 'old', { namespace: 'old' });
  const release = new HelmRelease(old, 'operator', { chart: chart(), provides: [] });
  object(old, 'v1', 'ConfigMap', 'late').node.addDependency(release);
  const { units } = JSON.parse(synth(fleet).files['.keelson-plan.json']);
  const halves = units.filter(({ name }: any) => name.startsWith('old'));
  expect(halves.map(({ prunesAdopted }: any) => prunesAdopted)).toEqual([true, true]);
});

test('the graph leaves out an arrow that others imply, unless those are only precautions', () => {
  const arrows = (isCautious: boolean) =>
    drawnEdges([
      { name: 'a', wave: 0, dependsOn: [] },
      { name: 'b', wave: 1, dependsOn: [{ unit: 'a', reason: '', isCautious }] },
      { name: 'c', wave: 2, dependsOn: ['a', 'b'].map((unit) => ({ unit, reason: '' })) },
    ]).map(({ unit, to }) => unit + to);
  expect([arrows(false), arrows(true)]).toEqual([
    ['ab', 'bc'],
    ['ab', 'ac', 'bc'],
  ]);
});
