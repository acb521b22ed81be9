import { TERRAFORM_PACKAGES } from '../model/cluster/terraform-packages';
import { aboutFile, refuse } from '../model/findings/finding';

function isMissing(name: string): boolean {
  try {
    require.resolve(name);
    return false;
  } catch {
    return true;
  }
}

/** They are optional peers, so npm does not install them, and Node would name only the first. */
export function requirePeers(user: string, names: readonly string[]): void {
  const missing = names.filter(isMissing);
  if (missing.length === 0) return;
  const fix = `Run "npm install --save-dev ${missing.join(' ')}".`;
  refuse('missing-package', aboutFile(), `${user} needs ${missing.join(', ')}, which this project does not have.`, fix);
}

requirePeers('keelson/terraform', TERRAFORM_PACKAGES);
