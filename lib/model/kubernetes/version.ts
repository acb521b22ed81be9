import { isProblem, type Problem } from '../findings/finding';

/** Keelson does not know what was removed before this minor version. */
const OLDEST = 22;

/** Takes `1.31`, `v1.31.4` and `1.31.4-gke.100`. */
export function parseKubernetesVersion(text: string): { readonly version: string } | Problem {
  const [, minor, patch = '0'] = /^v?1\.(\d+)(?:\.(\d+)(?:[-+][-+\w.]+)?)?$/.exec(text) ?? [];
  if (minor === undefined)
    return { cause: 'It is not a version of Kubernetes.', fix: 'Write it in quotes, like "1.31" or "1.31.4".' };
  if (Number(minor) < OLDEST) return { cause: `Keelson knows Kubernetes from 1.${OLDEST} on.`, fix: 'Leave it out.' };
  return { version: `1.${Number(minor)}.${Number(patch)}` };
}

/** Undefined for text that is none. */
export function kubernetesVersionOf(text: string | undefined): string | undefined {
  const parsed = parseKubernetesVersion(text ?? '');
  return isProblem(parsed) ? undefined : parsed.version;
}
