import { TerraformDataSource, TerraformStack } from 'cdktf';
import type { Release } from '@cdktf/provider-helm/lib/release';
import type { InstallManifest, ManifestInstall } from '../model/cluster/bootstrap';
import { withAnnotations } from '../model/kubernetes/manifest';
import { addressed, type Context, type Prerequisites } from './context';
import { objectValues, ownRelease } from './releases';
import { filePath } from './secret-expressions';
import { inertYaml, interpolate, literal } from './text';

/** When a release with such an object is uninstalled, Helm deletes its live namesake, creates it and deletes it again. */
const DELETE_ON_DESTROY = {
  'helm.sh/hook': 'pre-delete',
  'helm.sh/hook-delete-policy': 'before-hook-creation,hook-succeeded',
};

/** An expression for the manifest's exact bytes, in base64. */
function bytesOf({ scope, cluster }: Context, { from, location }: InstallManifest): string {
  if (from === 'file') return `filebase64(${filePath(location)})`;
  // One data source is not worth a package of bindings.
  TerraformStack.of(scope).addOverride('terraform.required_providers.http.source', 'hashicorp/http');
  const download = addressed(
    [cluster, 'manifest'],
    (id) => new TerraformDataSource(scope, id, { terraformResourceType: 'http' }),
  );
  download.addOverride('url', literal(location));
  download.addOverride('lifecycle.postcondition', [
    {
      condition: interpolate('self.status_code == 200'),
      error_message: `${literal(location)} answered with the status ${interpolate('self.status_code')}.`,
    },
  ]);
  return `data.http.${download.friendlyUniqueId}.response_body_base64`;
}

/** Installs an engine that has no chart. It cannot upgrade itself, so Terraform goes on owning it. */
export function installManifest(
  context: Context,
  namespace: string,
  { manifest, leftovers }: ManifestInstall,
  after: Prerequisites,
): Release {
  // Made before the engine and so destroyed after it, when nothing can put the leftovers back.
  const cleanup = ownRelease(context, ['cleanup'], after, {
    chart: 'objects',
    namespace,
    values: objectValues(leftovers.map((leftover) => withAnnotations(leftover, DELETE_ON_DESTROY))),
  });
  return ownRelease(context, ['engine'], [cleanup], {
    chart: 'manifest',
    namespace,
    values: [
      inertYaml({ sha256: manifest.sha256 ?? '' }),
      // No secret, but hundreds of kilobytes that would drown a plan.
      `manifest: "${interpolate(`sensitive(${bytesOf(context, manifest)})`)}"`,
    ],
  });
}
