// What Flux's own objects refer to.

import { FLUX_SOURCE_API } from '../../model/cluster/engine-kinds';
import { at, listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';

export function fluxNeeds({ spec, metadata: { namespace } }: Manifest): Ref[] {
  const target = (group: string, reference: unknown, kind = textAt(reference, 'kind')): Ref[] => {
    const name = textAt(reference, 'name');
    if (!kind || !name || at(reference, 'optional') === true) return [];
    // An ArtifactGenerator makes the one, and bootstrapping the other.
    if (kind === 'ExternalArtifact' || name === 'flux-system') return [];
    return [Ref.object(group, kind, textAt(reference, 'namespace') ?? namespace, name)];
  };
  return [
    ...[at(spec, 'sourceRef'), at(spec, 'chartRef'), at(spec, 'chart', 'spec', 'sourceRef')].flatMap((source) =>
      target(FLUX_SOURCE_API, source),
    ),
    ...[...listAt(spec, 'valuesFrom'), ...listAt(spec, 'postBuild', 'substituteFrom')].flatMap((holder) =>
      target('', holder),
    ),
  ];
}
