import { join } from 'node:path';
import { App, Chart } from 'cdk8s';
import { addObjects, readSize } from './objects';

const { outdir, clusters, units } = readSize();
for (const cluster of clusters) {
  const app = new App({ outdir: join(outdir, cluster) });
  for (const unit of units) addObjects(new Chart(app, unit), cluster, unit);
  app.synth();
}
