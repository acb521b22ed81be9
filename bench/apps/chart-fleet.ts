// The usual fleet, with ten charts of 40 objects on each cluster. With "lock" as its last argument, it locks them.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Cluster, Fleet, FluxBootstrap, GitRepo, HelmRelease, Ref, Unit } from '../../lib';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { ENGINES } from '../../lib/engines';
import { ChartStore } from '../../lib/io/charts/cache';
import { lockReleases } from '../../lib/io/charts/update-lock';
import type { LockInputs } from '../../lib/model/cluster/result';
import { chartKey, emptyLock, formatLock } from '../../lib/model/formats/lock';
import { buildSource } from '../../lib/workflows/synth/build';
import { addObjects, readSize } from './objects';

const GATEWAY_API = 'gateway.networking.k8s.io';
const CHARTS = Array.from({ length: 10 }, (_, index) => ({
  repository: 'https://charts.example.test',
  name: `chart${index}`,
  version: '1.0.0',
}));
const TEMPLATE = `{{- range until 5 }}{{ $name := printf "%s-%d" $.Release.Name . }}
{{- range $kind := list "ServiceAccount" "ConfigMap" "Secret" }}
---
{ apiVersion: v1, kind: {{ $kind }}, metadata: { name: {{ $name }} } }
{{- end }}
---
{ apiVersion: v1, kind: ConfigMap, metadata: { name: {{ $name }}-dashboard }, data: { json: {{ repeat 20000 "x" }} } }
---
{ apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: { name: {{ $name }} } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: {{ $name }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
---
{ apiVersion: v1, kind: Service, metadata: { name: {{ $name }} }, spec: { selector: { app: {{ $name }} }, ports: [{ port: 80 }] } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ $name }} }
spec:
  replicas: {{ $.Values.replicas }}
  selector: { matchLabels: { app: {{ $name }} } }
  template:
    metadata: { labels: { app: {{ $name }} } }
    spec: { serviceAccountName: {{ $name }}, containers: [{ name: main, image: registry.example/app }] }
{{- end }}`;

const { outdir, clusters, units } = readSize();
const lockFile = join(dirname(outdir), 'keelson.lock');
const fleet = new Fleet({ outdir, lockFile });
const repo = GitRepo.url('https://git.example.test/fleet');
const existing = [Ref.kind(GATEWAY_API, 'HTTPRoute'), Ref.object(GATEWAY_API, 'Gateway', 'edge', 'edge')];

for (const name of clusters) {
  const cluster = new Cluster(fleet, name, { repo, existing });
  new FluxBootstrap(cluster, 'flux');
  for (const unit of units) addObjects(new Unit(cluster, unit), name, unit);
  for (const chart of CHARTS)
    new HelmRelease(new Unit(cluster, chart.name, { namespace: chart.name }), chart.name, {
      chart,
      values: { replicas: 2 },
    });
}

/** The packages go straight into the cache, as if they had been pulled. */
async function lock(): Promise<void> {
  const [store, pinned, inputs] = [new ChartStore(lockFile), emptyLock(), [] as LockInputs[]];
  for (const chart of CHARTS) {
    const files = {
      'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name: chart.name, version: chart.version }),
      'templates/all.yaml': TEMPLATE,
    };
    const content = store.addPackage(new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])));
    pinned.charts[chartKey({ chart })] = { resolved: chart.version, content };
  }
  buildSource(fleetSource(fleet), ({ lockInputs }) => inputs.push(lockInputs));
  const { lock: updated } = await lockReleases(inputs, pinned, { store, pulls: 'none', drivers: ENGINES });
  if (Object.keys(updated.releases).length !== CHARTS.length)
    throw new Error('Helm has not rendered each chart exactly once.');
  writeFileSync(lockFile, formatLock(updated));
}

if (process.argv.at(-1) === 'lock') void lock();
else fleet.synth();
