import { resolve } from 'node:path';
import { PINNED_PROGRAMS, PINNED_TERRAFORM } from '../lib/io/programs/pinned-list';

/** From conda-forge. The Helm, Kubernetes and TLS providers are the versions that the bindings pin. */
export const LAB_PACKAGES = [
  ...PINNED_PROGRAMS,
  PINNED_TERRAFORM,
  'actionlint',
  'argocd-cli=3.4.3',
  'etcd=3.4.16',
  'flux=2.8.8',
  'git',
  'gitea=1.25.5',
  'kubernetes-client=1.34.3',
  'kubernetes-server=1.34.3',
  'openssh',
  'openssl',
  'opentofu=1.11.5',
  'redis-server',
  'terraform-provider-github=5.45.0',
  'terraform-provider-gitlab=16.4.1',
  'terraform-provider-helm=3.1.1',
  'terraform-provider-http=3.6.0',
  'terraform-provider-kubernetes=2.38.0',
  'terraform-provider-tls=4.1.0',
];

export const LAB_PREFIX = process.env.KEELSON_LAB_PREFIX ?? resolve(__dirname, '../.lab/programs');
