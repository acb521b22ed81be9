import { App } from 'cdktf';
import { ClusterStack } from 'keelson/terraform';
import { fleet } from '../../clusters/fleet';
import '../../clusters/homelab';

const app = new App({ outdir: process.argv[2] });
for (const cluster of fleet.clusters) new ClusterStack(app, cluster);
app.synth();
