import type { ObjectTemplate } from '../../model/cluster/engine-view';
import type { PlacedUnit } from '../../model/cluster/stages';
import { extended } from '../../model/collections';
import { at, isRecord, type Manifest, mergeValues, textsAt, type Values } from '../../model/kubernetes/manifest';
import { fromTemplate } from '../../model/kubernetes/template';
import { appliedSources, FINALIZER, isCascading } from './read';

// Applications from the templates of an Argo CD that was running before Keelson.

export const templateCascades = ({ metadata }: ObjectTemplate): boolean =>
  textsAt(metadata, 'finalizers').some(isCascading);

/** `usual` is the Application that Keelson would write on a cluster of its own. The waves stay as the template has them. */
export function existingApplication(usual: Manifest, template: ObjectTemplate, unit: PlacedUnit): Manifest {
  const sources = appliedSources(usual).map((source, index) =>
    mergeValues(unit.releases[index]?.templates?.release.spec, JSON.parse(JSON.stringify(source)) as Values),
  );
  const prune = isRecord(at(template.spec, 'syncPolicy', 'automated')) &&
    unit.prune && { syncPolicy: { automated: { prune: true } } };
  const application = fromTemplate(template, usual, {
    ...(sources.length === 1 ? { source: sources[0] } : { sources }),
    ...prune,
  });
  if (templateCascades(template) === unit.policy.cascades) return application;
  // A declared removal turns the cascade on or off.
  const finalizers = [
    ...textsAt(template.metadata, 'finalizers').filter((name) => !isCascading(name)),
    ...(unit.policy.cascades ? [FINALIZER] : []),
  ];
  return { ...application, metadata: extended(application.metadata, { finalizers }) };
}
