import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { LAB_PREFIX } from '../../scripts/lab-programs';
import type { Lab } from './lab';

/** conda-forge has older GitHub and GitLab providers than the bindings pin. They stand in under the pinned version. */
const PROVIDERS = [
  { source: 'hashicorp/helm', version: '3.1.1' },
  { source: 'hashicorp/http', version: '3.6.0' },
  { source: 'hashicorp/kubernetes', version: '2.38.0' },
  { source: 'hashicorp/tls', version: '4.1.0' },
  { source: 'integrations/github', version: '6.9.0' },
  { source: 'gitlabhq/gitlab', version: '18.6.1' },
];

/** Lets Terraform, OpenTofu and cdktf find their providers without a registry. */
export function useLocalProviders(lab: Lab) {
  const mirror = lab.folder('providers');
  for (const { source, version } of PROVIDERS) {
    const installed = join(LAB_PREFIX, 'plugins/registry.terraform.io/hashicorp', source.split('/')[1]);
    const folder = join(installed, readdirSync(installed)[0]);
    for (const registry of ['registry.terraform.io', 'registry.opentofu.org']) {
      for (const platform of readdirSync(folder)) {
        const target = join(mirror, registry, source, version, platform);
        // Each Terraform command hashes the providers' folders, which takes seconds if the programs themselves are there.
        for (const file of readdirSync(join(folder, platform)))
          lab.write(join(target, file), `#!/bin/sh\nexec ${quote([join(folder, platform, file)])} "$@"\n`, 0o755);
      }
    }
  }
  Object.assign(lab.env, {
    TF_CLI_CONFIG_FILE: lab.write(
      'terraformrc',
      `provider_installation {\n  filesystem_mirror { path = "${mirror}" }\n}\n`,
    ),
    TF_CLI_ARGS_providers_lock: `-fs-mirror=${mirror}`,
    TF_IN_AUTOMATION: '1',
    // A command starts providers a dozen times, each with new keys for a socket in the lab's own folder.
    TF_DISABLE_PLUGIN_TLS: '1',
    CHECKPOINT_DISABLE: '1',
    DISABLE_VERSION_CHECK: '1',
  });
}
