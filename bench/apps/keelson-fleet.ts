import { Cluster, Fleet, FluxBootstrap, GitRepo, Ref, Unit } from 'keelson';
import { addObjects, readSize } from './objects';

const GATEWAY_API = 'gateway.networking.k8s.io';
const { outdir, clusters, units } = readSize();
const fleet = new Fleet({ outdir });
const repo = GitRepo.url('https://git.example.test/fleet');
const existing = [Ref.kind(GATEWAY_API, 'HTTPRoute'), Ref.object(GATEWAY_API, 'Gateway', 'edge', 'edge')];

for (const name of clusters) {
  const cluster = new Cluster(fleet, name, { repo, existing });
  new FluxBootstrap(cluster, 'flux');
  for (const unit of units) addObjects(new Unit(cluster, unit), name, unit);
}
fleet.synth();
