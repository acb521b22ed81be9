// The app of `cdktf deploy`.
import { App } from 'cdktf';
import { ClusterStack } from 'keelson/terraform';
import { fleet } from '.';

const app = new App();
export const stacks = fleet.clusters.map((cluster) => new ClusterStack(app, cluster));
app.synth();
