import picomatch from 'picomatch';
import type { PlannedObject } from '../../model/cluster/spec';
import type { ResolvedUnit } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { asBlank, blankIn } from '../../model/findings/blanks';
import { error, type Finding, lowered, type Subject, withCause } from '../../model/findings/finding';
import { seemsClusterScoped } from '../../model/kubernetes/builtin-kinds';
import { at, groupOf, listAt, type Manifest, textAt, textsAt } from '../../model/kubernetes/manifest';
import { describeRef, Ref, refOf } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { isMadeUp } from '../../model/text/made-up';
import { objectsInChart } from '../../pipeline/charts/objects';
import { syncOptionsOf } from './annotations';
import { IN_CLUSTER } from './applying';
import { appliedSources } from './read';

// What an AppProject allows its Applications.

const isDeny = (pattern: string | undefined): boolean => pattern?.startsWith('!') === true;
const isOpen = (text: string): boolean => isPlaceholder(text) || isMadeUp(text);

/** A star also matches a slash, except in the address of a repository. */
function matches(pattern: string | undefined, text: string, keepsSlashes = false): boolean {
  if (pattern === undefined || pattern === '') return text === '';
  if (isDeny(pattern)) return !matches(pattern.slice(1), text, keepsSlashes);
  const flat = (one: string): string => (keepsSlashes ? one : one.replaceAll('/', '%'));
  return (
    pattern === '*' || isOpen(pattern) || picomatch.isMatch(flat(text), flat(pattern), { dot: true, noextglob: true })
  );
}

const normalAddress = (text: string): string =>
  text
    .trim()
    .toLowerCase()
    .replace(/^(!?)([^/@]+@[^/:]+):/, '$1$2/')
    .replace(/ssh:\/\/|\.git$/g, '');

const matchesAddress = (pattern: string, url: string): boolean =>
  matches(normalAddress(pattern), normalAddress(url), true);

const sourceDenial = ({ spec }: Manifest, url: string): string | undefined =>
  textsAt(spec, 'sourceRepos').find((pattern) => isDeny(pattern) && !matchesAddress(pattern, url));

export function allowsSource(project: Manifest, url: string): boolean {
  const isListed = textsAt(project.spec, 'sourceRepos').some((pattern) => matchesAddress(pattern, url));
  return isOpen(url) || (isListed && sourceDenial(project, url) === undefined);
}

function allowsDestination({ spec }: Manifest, destination: unknown, namespace: string): boolean {
  const given = { server: textAt(destination, 'server'), name: textAt(destination, 'name') };
  const cluster = given.server === IN_CLUSTER ? { ...given, name: given.name ?? 'in-cluster' } : given;
  const verdicts = listAt(spec, 'destinations').map((item) => {
    // Only Argo CD knows which name goes with which server.
    const isOnCluster = (['server', 'name'] as const).some((field) => {
      const [pattern, value] = [textAt(item, field), cluster[field]];
      return pattern && (value === undefined || isOpen(value) || matches(pattern, value));
    });
    const pattern = textAt(item, 'namespace');
    const isInNamespace = isOpen(namespace) || matches(pattern, namespace);
    return { allows: isOnCluster && isInNamespace, denies: isOnCluster && !isInNamespace && isDeny(pattern) };
  });
  return verdicts.some(({ allows }) => allows) && !verdicts.some(({ denies }) => denies);
}

/** The list that keeps an object out, if any does. */
function listAgainst(
  { spec }: Manifest,
  { group, kind = '', name = '' }: Ref,
  isClusterScoped: boolean,
): string | undefined {
  const scope = isClusterScoped ? 'cluster' : 'namespace';
  const [allowed, denied] = [`${scope}ResourceWhitelist`, `${scope}ResourceBlacklist`];
  const isIn = (list: string): boolean =>
    listAt(spec, list).some(
      (item) =>
        matches(textAt(item, 'group'), group) &&
        matches(textAt(item, 'kind'), kind) &&
        matches(textAt(item, 'name') ?? '*', name),
    );
  if (isIn(denied)) return denied;
  return isIn(allowed) || (!isClusterScoped && listAt(spec, allowed).length === 0) ? undefined : allowed;
}

export interface Surroundings {
  /** Whether a namespace exists without the Application. */
  isThere(ref: Ref): boolean;
  /** Undefined if the CRD of the kind is not known. */
  isClusterScoped(manifest: Manifest): boolean | undefined;
  /** A Secret adds a repository or a cluster to the project. */
  readonly hasScopedSecrets: boolean;
}

/** Argo CD creates the project "default" itself, and an apply changes only the fields that it names. */
const DEFAULT_PROJECT = {
  sourceRepos: ['*'],
  destinations: [{ server: '*', namespace: '*' }],
  clusterResourceWhitelist: [{ group: '*', kind: '*' }],
};

export const withDefaults = (project: Manifest): Manifest =>
  project.metadata.name === 'default'
    ? { ...project, spec: { ...DEFAULT_PROJECT, ...(project.spec as object) } }
    : project;

export function reviewProjectLimits(
  application: PlannedObject,
  unit: ResolvedUnit | undefined,
  given: Manifest,
  around: Surroundings,
): Finding[] {
  const project = withDefaults(given);
  const { spec, metadata } = application.manifest;
  const [destination, name] = [at(spec, 'destination'), project.metadata.name];
  const forbid = (subject: Subject, what: string, field: string, entry: string, denial?: string): Finding => {
    const fix =
      field.endsWith('Blacklist') || denial !== undefined
        ? `Take ${denial === undefined ? entry : `"${denial}"`} off "${field}" of the AppProject, or use another project.`
        : `Add ${entry} to "${field}" of the AppProject, or use another project.`;
    const message = `The AppProject "${name}" does not allow ${what}, so Argo CD does not sync "${metadata.name}".`;
    const blank = blankIn(entry);
    // One list that is too short is one cause, whatever it lacks.
    const finding = withCause(error('project-forbids', subject, message, fix), `${name} ${field}`);
    return blank === undefined ? finding : asBlank(finding, blank);
  };
  const ofNamespace = (subject: Subject, namespace: string): Finding[] =>
    (around.hasScopedSecrets && textAt(destination, 'server') !== IN_CLUSTER) ||
    allowsDestination(project, destination, namespace)
      ? []
      : [
          forbid(
            subject,
            `the namespace "${namespace}" on that cluster`,
            'destinations',
            `the namespace "${namespace}"`,
            listAt(project.spec, 'destinations')
              .map((item) => textAt(item, 'namespace'))
              .find((one) => isDeny(one) && !matches(one, namespace)),
          ),
        ];
  const ofKind = (subject: Subject, ref: Ref, isClusterScoped: boolean): Finding[] => {
    const list = listAgainst(project, ref, isClusterScoped);
    return list === undefined
      ? []
      : [forbid(subject, describeRef(ref), list, `the kind ${ref.kind ?? ''} of the group "${ref.group}"`)];
  };
  const asGuess = (found: Finding[], { manifest }: PlannedObject): Finding[] =>
    listAt(project.spec, 'namespaceResourceWhitelist').some((item) => at(item, 'group') === groupOf(manifest))
      ? []
      : found.map((finding) => lowered(finding, 'only its name says that the kind has no namespace'));
  const home = textAt(destination, 'namespace') ?? '';
  const urls = appliedSources(application.manifest).flatMap((source) => textAt(source, 'repoURL') ?? []);
  const objects = unit ? [...unit.objects, ...unit.releases.flatMap((release) => objectsInChart(release))] : [];
  const createsHome =
    home !== '' &&
    syncOptionsOf(application.manifest).includes('CreateNamespace=true') &&
    !around.isThere(Ref.namespace(home));
  const findings = [
    ...urls
      .filter((url) => !around.hasScopedSecrets && !allowsSource(project, url))
      .map((url) => forbid(application, `the source ${url}`, 'sourceRepos', url, sourceDenial(project, url))),
    ...ofNamespace(application, home),
    ...(createsHome
      ? ofKind(
          { ...application, doubt: application.doubt ?? 'the namespace may exist already' },
          Ref.namespace(home),
          true,
        )
      : []),
    ...objects.flatMap((object) => {
      const ref = refOf(object.manifest);
      const known = around.isClusterScoped(object.manifest);
      const isListed = listAt(project.spec, 'clusterResourceWhitelist').some(
        (item) => at(item, 'group') === ref.group && matches(textAt(item, 'kind'), object.manifest.kind),
      );
      const isClusterScoped = known ?? (ref.namespace === undefined || seemsClusterScoped(object.manifest.kind));
      const found = ofKind(object, ref, isClusterScoped);
      // Without the CRD, the project's own list tells the scope better than the name does.
      if (known === undefined && isClusterScoped && ref.namespace !== undefined && found.length > 0 && !isListed)
        return ofKind(object, ref, false).length > 0 ? found : asGuess(found, object);
      if (known === undefined && isListed && found.length > 0) return ofKind(object, ref, true);
      return [...found, ...(isClusterScoped ? [] : ofNamespace(object, ref.namespace ?? home))];
    }),
  ];
  return uniqueBy(findings, ({ fix }) => fix);
}
