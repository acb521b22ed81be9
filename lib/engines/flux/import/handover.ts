import { at, listAt, omit, textAt, type Values } from '../../../model/kubernetes/manifest';
import { Ref } from '../../../model/kubernetes/ref';
import type { Handover } from '../../importer';
import { sourceRefOf } from '../sources';

const SIDE_SOURCE = 'keelson-adoption';

export const handover: Handover = {
  trackedBy: (live) =>
    listAt(live, 'status', 'inventory', 'entries').map((entry) => {
      // Flux writes a colon in a name as two underscores.
      const [, namespace, name = '', group = '', kind = ''] =
        /^([^_]*)_(.*)_([^_]*)_([^_]*)$/.exec(textAt(entry, 'id') ?? '') ?? [];
      return Ref.object(group, kind, namespace === '' ? undefined : namespace, name.replaceAll('__', ':'));
    }),
  pause: (live, isPaused) => ({ spec: { suspend: isPaused || (at(live, 'spec', 'suspend') ?? null) } }),
  pointersOf(manifest) {
    const fields = {
      Kustomization: [
        'path',
        'sourceRef',
        'patches',
        'components',
        'images',
        'targetNamespace',
        'namePrefix',
        'nameSuffix',
      ],
      GitRepository: ['url', 'ref', 'secretRef', 'ignore', 'sparseCheckout'],
      ArtifactGenerator: ['artifacts'],
      FluxInstance: ['sync'],
    }[manifest.kind];
    return /fluxcd\./.test(manifest.apiVersion) ? (fields ?? []) : [];
  },
  // A HelmRelease is an object of its own.
  hasSameCharts: () => false,
  sideSource: ({ apiVersion, kind, metadata: { namespace }, spec }, url, branch) => ({
    apiVersion,
    kind,
    metadata: { name: SIDE_SOURCE, namespace },
    spec: { ...omit(spec as Values, 'ignore', 'sparseCheckout', 'suspend'), url, ref: { branch } },
  }),
  sourceOf: ({ spec, metadata }) => sourceRefOf(at(spec, 'sourceRef'), metadata.namespace),
  detached: { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' },
};
