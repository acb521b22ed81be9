import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import type { Origin } from '../../../model/findings/finding';
import { DEFAULT_CLASS_ANNOTATION } from '../../../model/kubernetes/ref';
import { refuseProps, shape } from '../../core/props';
import { flag, listOf, matching, oneOf, optional, text } from '../../core/rules';

/** One StorageClass of an NfsProvisioner. */
export interface NfsStorageClass {
  /**
   * What happens to a claim's folder when the claim is deleted: it stays, is renamed to `archived-…`, or is erased.
   * @default 'retain'
   */
  readonly onClaimDelete?: 'retain' | 'archive' | 'delete';
  /**
   * Claims that name no class get this one. A cluster has one default at most.
   * @default false
   */
  readonly default?: boolean;
  /** @default the provisioner's `mountOptions` */
  readonly mountOptions?: readonly string[];
  /**
   * A claim's folder, from `${.PVC.namespace}`, `${.PVC.name}`, `${.PVC.labels.x}` and `${.PVC.annotations.x}`.
   * @default a unique name from the claim's namespace, name and volume
   */
  readonly pathPattern?: string;
}

// The chart writes these into YAML without quotes.
export const mountOptions = optional(
  listOf(
    matching(
      /^[a-z][-\w.]*(=[-\w./:]*\w)?$/i,
      'It is not one mount option.',
      'Give each its own entry, like ["nfsvers=4.1", "hard"].',
    ),
  ),
);

export const storageClass = shape<NfsStorageClass>({
  onClaimDelete: optional(oneOf(['retain', 'archive', 'delete'])),
  default: optional(flag),
  mountOptions,
  pathPattern: optional(text),
});

/** Three settings override one another upstream. Each row sets them so that they agree. */
const DELETION = {
  retain: { reclaimPolicy: 'Retain', parameters: { onDelete: 'retain', archiveOnDelete: 'true' } },
  archive: { reclaimPolicy: 'Delete', parameters: { archiveOnDelete: 'true' } },
  delete: { reclaimPolicy: 'Delete', parameters: { onDelete: 'delete', archiveOnDelete: 'false' } },
};

/** Namespace and name, joined by a character that no namespace holds: with "-", a-b/c and a/b-c would meet. */
const ONE_FOLDER_PER_CLAIM =
  /^[^$]*\$\{\.PVC\.(namespace\}[^$]*[^-a-z0-9$][^$]*\$\{\.PVC\.name|name\}[^$]*[^-a-z0-9$][^$]*\$\{\.PVC\.namespace)\}[^$]*$/;

function checkPathPattern(
  origin: Origin,
  name: string,
  { pathPattern, onClaimDelete = 'retain' }: NfsStorageClass,
): void {
  if (pathPattern === undefined) return;
  const lead = `StorageClass "${name}" has the pathPattern ${JSON.stringify(pathPattern)}.`;
  const literal = pathPattern.replace(/\$\{\.PVC\.(name|namespace|(labels|annotations)\.[^}]+)\}/g, 'x');
  if (/[${}]/.test(literal) || literal.split('/').includes('..')) {
    const cause = `${lead} It has an unknown placeholder, or leaves the export.`;
    refuseProps(origin, cause, 'Use ${.PVC.namespace}, ${.PVC.name}, ${.PVC.labels.x} and ${.PVC.annotations.x}.');
  }
  if (onClaimDelete === 'retain') return;
  if (literal.includes('/') || pathPattern.includes('.PVC.annotations.')) {
    const cause = `${lead} A nested pathPattern is only safe with "retain": the provisioner would delete a top-level folder of the same name instead.`;
    refuseProps(origin, cause, 'Set onClaimDelete to "retain", or use no "/" and no annotation.');
  }
  if (!ONE_FOLDER_PER_CLAIM.test(pathPattern)) {
    const cause = `${lead} Two PVCs could share a folder, and deleting one would take the other's data.`;
    refuseProps(origin, cause, 'Use ${.PVC.namespace}_${.PVC.name}, or set onClaimDelete to "retain".');
  }
}

export function addStorageClass(
  scope: Construct,
  origin: Origin,
  name: string,
  provisioner: string,
  options: NfsStorageClass,
): void {
  checkPathPattern(origin, name, options);
  const { reclaimPolicy, parameters } = DELETION[options.onClaimDelete ?? 'retain'];
  new ApiObject(scope, `class-${name}`, {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name, annotations: options.default ? { [DEFAULT_CLASS_ANNOTATION]: 'true' } : {} },
    provisioner,
    reclaimPolicy,
    parameters: { ...parameters, pathPattern: options.pathPattern },
    mountOptions: options.mountOptions?.length ? options.mountOptions : undefined,
    allowVolumeExpansion: true,
    volumeBindingMode: 'Immediate',
  });
}
