import { Cluster } from 'keelson';
import { fleet } from './fleet';
import { Platform, repo } from './platform';

export const production = new Cluster(fleet, 'production', {
  kubeContext: 'production',
  repo,
  labels: { stage: 'production' },
});

new Platform(production, 'platform', {
  domain: 'example.com',
  addresses: '203.0.113.0/28',
  retention: '30d',
  shopVersion: '1.4.2',
  shopReplicas: 3,
});
