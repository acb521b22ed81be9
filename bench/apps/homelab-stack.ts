import '../../clusters/homelab';
import { App } from 'cdktf';
import { ClusterStack } from 'keelson/terraform';
import { fleet } from '../../clusters/fleet';

const app = new App({ outdir: process.argv[2] });
for (const cluster of fleet.clusters) new ClusterStack(app, cluster);
app.synth();
