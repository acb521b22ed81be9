import { ApiObject, App, Chart } from 'cdk8s';

const app = new App({ outdir: process.argv[2] });
new ApiObject(new Chart(app, 'chart'), 'settings', { apiVersion: 'v1', kind: 'ConfigMap', data: { key: 'value' } });
app.synth();
