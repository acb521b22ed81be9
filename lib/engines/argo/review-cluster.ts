import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import {
  type AnyCluster,
  isRepository,
  type Release,
  type RepositoryUnit,
  type ResolvedUnit,
} from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import { error, type Finding, linked, lowered, type Unchecked, warning, withCause } from '../../model/findings/finding';
import { at, isKind, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { describeObject, Ref } from '../../model/kubernetes/ref';
import { isGuide } from '../../model/text/unused-paths';
import { isInCrdsFolder } from '../../pipeline/charts/facts';
import { objectsInChart } from '../../pipeline/charts/objects';
import { Providers } from '../../pipeline/order/providers';
import { objectProvides } from '../../pipeline/order/provides';
import { scopesOf } from '../../pipeline/order/scope';
import { ownOptionsOf, syncOptionsOf } from './annotations';
import { ANNOTATION_LIMIT, SERVER_SIDE } from './applying';
import { excludedObjects } from './exclusions';
import { GLOBAL_PROJECTS, withInherited } from './global-projects';
import { lateProject, missingProject, projectRef, rivalProjects } from './missing-projects';
import { misspellings, misspeltAnnotations } from './misspellings';
import { reviewProjectLimits } from './project-limits';
import { ARGO_API, isApplication, isAutomated, projectNameOf } from './read';
import { replacedClaims } from './review';
import { sourceProblems } from './source-problems';
import { unwatchedApplications } from './unwatched';

// What Argo CD refuses among the objects of one cluster, from code or from a repository.

const SELECTS_PROJECTS =
  /^[- ]*labelSelector:[^]{0,500}^[- ]*projectName:|^[- ]*projectName:[^]{0,100}^[- ]*labelSelector:/m;
const PART_OF = '"app.kubernetes.io/part-of":"argocd"';

interface Synced {
  readonly application: PlannedObject;
  readonly unit?: ResolvedUnit;
}

function applicationsOf(cluster: AnyCluster): Synced[] {
  if (isRepository(cluster))
    return cluster.units.flatMap((unit) =>
      unit.sync && isApplication(unit.sync) ? { application: { manifest: unit.sync, origin: unit.origin }, unit } : [],
    );
  return cluster.units.flatMap(({ name, objects }) =>
    objects
      .filter(({ manifest }) => isApplication(manifest))
      .map((application) => ({
        application,
        unit: name === '' ? cluster.units.find((unit) => unit.name === application.manifest.metadata.name) : undefined,
      })),
  );
}

/** Argo CD reads `$secret:key` in its settings only from a Secret with its label. */
function unlabelledSecrets(
  cluster: AnyCluster,
  applications: readonly Synced[],
  settings: readonly unknown[],
): Finding[] {
  const texts = settings.flatMap((cm) => ['oidc.config', 'dex.config'].flatMap((key) => textAt(cm, key) ?? []));
  const names = new Set(
    texts.flatMap((text) => [...text.matchAll(/\$([a-z\d][-a-z\d.]*):[-\w.]/g)].map(([, name]) => name)),
  );
  if (names.size === 0) return [];
  const homes = new Set(applications.map(({ application }) => application.manifest.metadata.namespace));
  const makers = objectsOf(cluster).flatMap((object) =>
    objectProvides(object.manifest).flatMap(({ kind, name = '', namespace }) =>
      kind === 'Secret' && names.has(name) && homes.has(namespace) ? { name, object } : [],
    ),
  );
  const mayHaveLabel = ({ object }: (typeof makers)[number]): boolean =>
    [PART_OF, '"app.kubernetes.io/part-of":"ENC['].some((text) => JSON.stringify(object.manifest).includes(text));
  return [...groupBy(makers, ({ name }) => name).values()]
    .filter((all) => !all.some(mayHaveLabel))
    .map(([{ name, object }]) => {
      const message = `Argo CD's settings refer to the Secret "${name}", but Argo CD reads only Secrets with the label app.kubernetes.io/part-of: argocd.`;
      return warning(
        'missing-reference',
        object,
        message,
        'Give the Secret that label. If an operator makes the Secret, put the label into its template.',
      );
    });
}

/** Synth chooses the sync options itself, and reviews them with the unit. */
function reviewSyncOptions({ application, unit }: Synced): Finding[] {
  const options = syncOptionsOf(application.manifest);
  if (!unit || options.includes('Replace=true')) return unit ? replacedClaims(unit) : [];
  // A plug-in may leave out the crds folder of a chart.
  const isGuess = (unit as Partial<RepositoryUnit>).doubt !== undefined;
  const objects = options.includes(SERVER_SIDE)
    ? []
    : [
        ...unit.objects,
        ...unit.releases.flatMap((release) => objectsInChart(release, (one) => !isGuess || !isInCrdsFolder(one))),
      ];
  return objects
    .filter(
      ({ manifest }) =>
        !ownOptionsOf(manifest).some((option) => [SERVER_SIDE, 'Replace=true'].includes(option)) &&
        JSON.stringify(manifest).length > ANNOTATION_LIMIT,
    )
    .map((object) => {
      const message = `${describeObject(object.manifest)} is too large for client-side apply, which copies it into an annotation.`;
      return withCause(
        error('needs-server-side-apply', object, message, `Add ${SERVER_SIDE} to the syncOptions of "${unit.name}".`),
        unit.name,
      );
    })
    .map((finding) =>
      // One template makes all the Applications of an ApplicationSet.
      unit.origin.line === undefined ? finding : linked(finding, SERVER_SIDE, unit.origin.file, unit.origin.line),
    )
    .map((finding) =>
      isAutomated(application.manifest)
        ? finding
        : lowered(finding, 'the Application is synced by hand, and that sync may turn the option on'),
    );
}

export function reviewCluster(cluster: AnyCluster, unchecked: Unchecked[]): Finding[] {
  const applications = applicationsOf(cluster);
  if (applications.length === 0) return [];
  const around = isRepository(cluster)
    ? [...cluster.units, ...(cluster.engineUnits ?? []), ...(cluster.neighbours ?? [])]
    : [];
  const units = isRepository(cluster) ? around : cluster.units;
  const isRead = ({ manifest }: Pick<PlannedObject, 'manifest'>): boolean =>
    isKind(manifest, ARGO_API, 'AppProject') || manifest.metadata.name === 'argocd-cm';
  const manifests = [
    ...objectsOf({ units }).filter(isRead),
    ...releasesOf<Release>({ units }).flatMap((release) => objectsInChart(release, isRead)),
  ].map(({ manifest }) => manifest);
  const settings = [
    ...manifests.map(({ data }) => data),
    ...releasesOf<Release>({ units }).map(({ values }) => at(values, 'configs', 'cm')),
  ];
  const projects = groupBy(
    manifests.filter(({ kind }) => kind === 'AppProject'),
    ({ metadata }) => metadata.name,
  );
  const setsGlobals = settings.some((cm) => at(cm, GLOBAL_PROJECTS));
  // In a repository, the settings may be a patch for a remote base.
  const hasUnreadGlobals = (): boolean =>
    isRepository(cluster) && cluster.isOpenWorld
      ? !setsGlobals && cluster.filesWith?.(SELECTS_PROJECTS).some((file) => !isGuide(file)) === true
      : setsGlobals;
  const scoped = objectsOf({ units })
    .flatMap(({ manifest }) => (manifest.kind.endsWith('Secret') ? JSON.stringify(manifest) : []))
    .filter((text) => text.includes('argocd.argoproj.io/secret-type'));
  const isClusterScoped = scopesOf(cluster);
  let providers: Providers | undefined;
  const isThere = (ref: Ref): boolean =>
    (providers ??= new Providers(cluster)).isOutsideGit(ref) ||
    providers.of(ref).some(({ object }) => object) ||
    (isRepository(cluster) && cluster.traceOf?.(ref)?.manifest !== undefined);
  const ofProject = ({ application, unit }: Synced): Finding[] => {
    // Argo CD gets no further than what is wrong with the Application itself.
    if (sourceProblems(application.manifest).length > 0) return [];
    const name = projectNameOf(application.manifest.spec);
    const byHand =
      isRepository(cluster) && !projects.has(name) && name !== 'default'
        ? cluster.traceOf?.(projectRef(application, name))?.manifest
        : undefined;
    // Several entries may each have a project of this name, for clusters of their own.
    const given = byHand ? [byHand] : projects.get(name);
    const whole = given?.map((project) => (cluster.isOpenWorld ? withInherited(project, settings, projects) : project));
    const verdictOf = (project: Manifest): Finding[] =>
      reviewProjectLimits(application, unit, project, {
        isThere,
        isClusterScoped,
        hasScopedSecrets: scoped.some(
          (text) => text.includes(`"project":"${name}"`) || /"project":"(ENC|\{\{|[\w+/]+=)|"project",/.test(text),
        ),
      });
    const verdicts = given?.map((project, index) => verdictOf(whole?.[index] ?? project));
    if (!verdicts)
      return isRepository(cluster) && cluster.isOpenWorld
        ? missingProject(application, name, cluster, around, unchecked)
        : [];
    const findings = verdicts.every((found) => found.length > 0) ? (verdicts[0] ?? []) : [];
    const mayInherit = findings.length > 0 && (whole?.includes(undefined) === true || hasUnreadGlobals());
    const mayDiffer =
      byHand !== undefined ||
      (findings.length > 0 &&
        isRepository(cluster) &&
        rivalProjects(application, name, cluster, around).some((rival) => verdictOf(rival).length === 0));
    const doubt = mayInherit
      ? 'a global project may allow it'
      : mayDiffer && 'no Application applies the AppProject, so the cluster may have another version of it';
    return [
      ...(doubt ? findings.map((finding) => linked(lowered(finding, doubt), 'project in doubt', name)) : findings),
      ...(isRepository(cluster) && cluster.isOpenWorld ? lateProject(application, name, cluster) : []),
    ];
  };
  return [
    ...applications.flatMap(ofProject),
    ...applications.flatMap(({ application }) => misspellings(application, cluster)),
    ...applications.flatMap(({ unit }) => unit?.objects.flatMap(misspeltAnnotations) ?? []),
    ...(cluster.isOpenWorld ? applications.flatMap(reviewSyncOptions) : []),
    ...(isRepository(cluster) && cluster.isOpenWorld ? unwatchedApplications(cluster) : []),
    ...unlabelledSecrets(cluster, applications, settings),
    ...excludedObjects(
      applications.flatMap(({ unit }) => unit ?? []),
      cluster,
      { settings, releases: releasesOf<Release>({ units }) },
    ),
  ];
}
