import { Cluster } from 'keelson';
import { fleet } from './fleet';
import { Platform, repo } from './platform';

export const staging = new Cluster(fleet, 'staging', { kubeContext: 'staging', repo, labels: { stage: 'staging' } });

new Platform(staging, 'platform', {
  domain: 'staging.example.com',
  addresses: '198.51.100.0/28',
  retention: '3d',
  shopVersion: '1.5.0',
  shopReplicas: 1,
});
