import type { Construct } from 'constructs';
import { CHART_PINS } from '../../../model/charts/chart-pins';
import { parseAddress } from '../../../model/kubernetes/addresses';
import { DNS_NAME, toDnsLabel } from '../../../model/text/names';
import { privateImages } from '../../core/images';
import { CallSite } from '../../core/origin';
import { CHART_OPTION_RULES, pinnedRelease, type ChartOptions } from '../../core/pinned-release';
import { checkProps, refuseProps, rule, shape } from '../../core/props';
import { dnsName, mapOf, matching, optional } from '../../core/rules';
import { Unit, unitOptions } from '../../core/unit';
import { addStorageClass, mountOptions, storageClass, type NfsStorageClass } from './storage-class';

/** The props of `NfsProvisioner`. */
export interface NfsProvisionerProps extends ChartOptions {
  /** The NFS server's name or address. */
  readonly server: string;
  /** The exported folder. */
  readonly path: string;
  /**
   * By name.
   * @default one class named after the id, which retains
   */
  readonly storageClasses?: Readonly<Record<string, NfsStorageClass>>;
  /**
   * For the provisioner's own mount, and for classes that set none.
   * @default the node's defaults
   */
  readonly mountOptions?: readonly string[];
  /**
   * Volumes remember the provisioner by this name. Set it to the old one when you rename the unit.
   * @default "nfs-" and the id
   */
  readonly releaseName?: string;
}

const PROPS = shape<NfsProvisionerProps>({
  ...CHART_OPTION_RULES,
  server: rule(
    (value) => typeof value === 'string' && (DNS_NAME.test(value.toLowerCase()) || parseAddress(value) !== undefined),
    'It is not a host name or an IP address.',
    'Give the server alone; the folder goes in "path".',
  ),
  path: matching(
    /^\/[^\p{Cc}]*$/u,
    'It is not an absolute path.',
    'Write it as the server exports it, like "/export/k8s".',
  ),
  storageClasses: optional(mapOf(dnsName, storageClass)),
  mountOptions,
  releaseName: optional(
    matching(/^[a-z0-9]([-a-z0-9]{0,29}[a-z0-9])?$/, 'It is not a DNS label of at most 31 characters.', 'Shorten it.'),
  ),
});

/** The chart puts the server and the path into YAML without quotes, so any text that YAML would misread brings its own. */
function forUnquotedUse(value: string): string {
  const isSafe = /^[-\w./]+$/.test(value) && (value.startsWith('/') || /^[a-z].*\.|^\d+(\.\d+){3}$/i.test(value));
  return isSafe ? value : JSON.stringify(value);
}

/** StorageClasses that give each claim a folder of one NFS export. Use one per export. */
export class NfsProvisioner extends Unit {
  constructor(scope: Construct, id: string, props: NfsProvisionerProps) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, props);
    const classes = Object.entries<NfsStorageClass>(props.storageClasses ?? { [id]: {} });
    if (classes.length === 0) refuseProps(origin, '"storageClasses" is empty.', 'Add a class, or leave the prop out.');
    super(scope, id, {
      ...unitOptions(props),
      namespace: props.namespace ?? 'nfs-provisioner',
      // The provisioner runs as root and mounts NFS itself, which the restricted level forbids.
      namespaceLabels: props.namespace === undefined ? { 'pod-security.kubernetes.io/enforce': 'baseline' } : {},
    });

    // The chart cuts "<release>-<chart>" to 63 characters, so a release name must differ early.
    const releaseName = props.releaseName ?? toDnsLabel(`nfs-${id}`, 31);
    const provisioner = `cluster.local/${releaseName}`;
    const images = privateImages(this);
    const values = {
      nfs: {
        server: forUnquotedUse(props.server),
        path: forUnquotedUse(props.path),
        ...(props.mountOptions?.length && { mountOptions: props.mountOptions }),
      },
      storageClass: { create: false, provisionerName: provisioner },
      ...(images && {
        image: { repository: images.image('registry.k8s.io/sig-storage/nfs-subdir-external-provisioner') },
        imagePullSecrets: images.pullSecrets,
      }),
    };
    pinnedRelease(this, releaseName, { chart: CHART_PINS.nfs, values, provides: [] }, props);
    for (const [name, options] of classes) {
      addStorageClass(this, origin, name, provisioner, {
        ...options,
        mountOptions: options.mountOptions ?? props.mountOptions,
      });
    }
  }
}
