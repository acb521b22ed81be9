import { chartsOfGroup, groupsOfChart, isEngineArtifact } from '../../model/charts/known-charts';
import type { RepositoryCluster, RepositoryUnit } from '../../model/cluster/stages';
import { NOT_FETCHED } from '../../model/git/remote-source';
import type { Unchecked } from '../../model/findings/finding';
import { UNBUILT_PATCHES } from '../../model/kubernetes/kustomization-fields';
import type { Ref } from '../../model/kubernetes/ref';

// What may be in the parts of a unit that were not read.

const DASHBOARD = /\.json$|\/dashboards\/.*\/download$/;
const ONE_FILE = /^https?:\/\/\S+\.ya?ml$/;
const CRDS = /[-_./]crds?\b|\/gateway-api(\/|$)/i;
const RELEASE = /[ /=-]v?\d+\.\d+|\/(stable|latest)\//;
const TAGGED_BASE = /^(https:\/\/)?github\.com\/\S+\?ref=v?\d+\.\d+\.\d+$/;
/** Kubebuilder keeps an operator's manifests in that folder. */
const OPERATOR_SOURCE = /^config\/(default|crd)\S* of https:\S+-(operator|controller)\b/;
/** A source with such a word may be meant for a whole cluster. */
const SHARED = /infra|platform|base|core|common|shared|cluster|tenant|boot|namespace|system|config|root|crd|operator/;
/** Such a word says nothing about whose an object is. */
const COMMON_WORD =
  /^(secrets?|config|crds?|credentials?|token|tls|key|env|data|app|operator|server|system|k8s|kube|helm|chart|template|the|ya?ml)$/;

export const wordsOf = (text: string): string[] =>
  text.split(/[^a-z\d]+/).filter((word) => word.length > 1 && !COMMON_WORD.test(word));

/** A file or a release that some project publishes. Any other source may be the user's own, and hold anything. */
function isPublished({ what, why }: Unchecked): boolean {
  const names = /\bgithub\w*\.com\/([-\w]+)\/([-\w]+)/.exec(what)?.slice(1) ?? [];
  return (
    why === NOT_FETCHED &&
    (DASHBOARD.test(what) ||
      isEngineArtifact(what) ||
      OPERATOR_SOURCE.test(what) ||
      ((ONE_FILE.test(what) || CRDS.test(what)) && RELEASE.test(what)) ||
      names.some((name) => name === 'gateway-api' || groupsOfChart({ name, repository: '' })?.length))
  );
}

const isActiveIn = (namespace: string, { defaultNamespace, objects }: RepositoryUnit): boolean =>
  defaultNamespace === namespace ||
  objects.some(({ manifest: { metadata } }) => (metadata.namespace ?? metadata.name) === namespace);

const usualNamesOf = (group: string): readonly string[] =>
  group === 'monitoring.coreos.com' ? ['prometheus'] : chartsOfGroup(group);

/** A project names its objects after itself, and a well-known API group comes from its own project. */
function mayPublish(address: string, { group, kind = '', name, namespace = '' }: Ref, unit: RepositoryUnit): boolean {
  if (DASHBOARD.test(address) || (isEngineArtifact(address) && /^(Secret|ConfigMap)$/.test(kind))) return false;
  const text = address.toLowerCase().replace(/\b(github\w*\.com|https?)\b/g, '');
  const isInAddress = (word: string): boolean => word.length > 2 && text.replaceAll('-', '').includes(word);
  // A project puts no Secret into the namespace of another unit's app.
  const isElsewhere = kind === 'Secret' && namespace !== '' && !isActiveIn(namespace, unit);
  const signs = isElsewhere ? namespace : `${name ?? ''} ${namespace}`;
  if (name !== undefined)
    return (
      !CRDS.test(address) &&
      !kind.endsWith('Repository') &&
      (wordsOf(signs).some(isInAddress) || wordsOf(text).some((word) => word.length > 3 && signs.includes(word)))
    );
  const usual = usualNamesOf(group);
  return usual.length === 0 || wordsOf([...usual, group.split('.').at(-2)].join(' ')).some(isInAddress);
}

export const hasGaps = ({ unread, isDamaged }: RepositoryUnit): boolean => unread.length > 0 || isDamaged;

/** Whether any object may be missing from what was read of the unit. */
export const hasOpenGaps = ({ unread, isDamaged }: RepositoryUnit): boolean => isDamaged || !unread.every(isPublished);

/** The units whose needs count: the engine applies them, and no unread part of their own may meet those needs. */
export const unitsWithSureNeeds = ({ units }: RepositoryCluster): RepositoryUnit[] =>
  units.filter((unit) => !hasOpenGaps(unit) && !unit.isSuspended);

/** One project's base at a release brings no other project's kinds or namespaces. It may name its other objects freely. */
const isLimitedFor = ({ namespace }: Ref, part: Unchecked): boolean =>
  isPublished(part) || (namespace === undefined && TAGGED_BASE.test(part.what) && !SHARED.test(part.what));

/** Patches change the unit's objects, and add none. */
const isOpenFor = (ref: Ref, part: Unchecked): boolean => !isLimitedFor(ref, part) && part.why !== UNBUILT_PATCHES;

/** Whether the unit has a gap in which `ref` may be, whatever its name. */
export const hasGapFor = (ref: Ref, { unread, isDamaged }: RepositoryUnit): boolean =>
  isDamaged || unread.some((part) => isOpenFor(ref, part));

/** The addresses of the unit's published files that may have `ref`. */
export const publishedWith = (ref: Ref, unit: RepositoryUnit): string[] =>
  unit.unread.flatMap((part) => (isLimitedFor(ref, part) && mayPublish(part.what, ref, unit) ? part.what : []));

/** The addresses of its unread files with a name such as `crd-podmonitors.yaml`. */
export function namedAfterKind({ group, kind = '', name }: Ref, { unread }: RepositoryUnit): string[] {
  if (name !== undefined || unread.length === 0) return [];
  const file = new RegExp(`[-_./]${kind.toLowerCase().replace(/y$|\W/g, '')}i?e?s(\\.[a-z\\d.]+)?\\.ya?ml$`);
  return unread.flatMap(({ what }) => (file.test(what) && (CRDS.test(what) || what.includes(group)) ? what : []));
}

/** The word of an API group that names its project, such as `metallb`, or `gateway` in `gateway.networking.k8s.io`. */
export const projectOf = (group: string): string =>
  group.replace(/(\.networking|\.storage)?\.(x-)?k8s\.io$|\.\w+$/, '').replace(/.*\./, '');

/** The addresses of its unread CRDs that have a word of the API group. The name of the unit may say both. */
export function crdsOfProject({ group }: Ref, { name, unread }: RepositoryUnit): string[] {
  if (/github\.\w+$/.test(group)) return [];
  const namesProject = (text: string): boolean =>
    [projectOf(group), ...usualNamesOf(group)].some((one) => text.includes(one));
  const isNamedSo = CRDS.test(`-${name}`) && namesProject(name);
  // The address of a published file says itself whose it is.
  const fitsName = (part: Unchecked): boolean =>
    !isPublished(part) || (namesProject(part.what) && !DASHBOARD.test(part.what));
  const hasThem = (part: Unchecked): boolean =>
    (isNamedSo && fitsName(part)) || (CRDS.test(part.what) && part.what.includes(projectOf(group)));
  return unread.filter(hasThem).map(({ what }) => what);
}

/** The published files that may have `ref`, and the unread parts that may have anything. */
export const unreadWith = (ref: Ref, unit: RepositoryUnit): string[] => [
  ...unit.unread.flatMap((part) => (isOpenFor(ref, part) ? part.what : [])),
  ...publishedWith(ref, unit),
];

const FOR_ALL_APPS = /^(Namespace|ClusterIssuer|ClusterSecretStore)$/;

/** The unread source of one app, which has its own namespace, hardly brings a well-known kind or what all apps share. */
export function mayServeOthers({ group, kind, name: wanted }: Ref, unit: RepositoryUnit): boolean {
  const signs = wanted === undefined ? chartsOfGroup(group) : FOR_ALL_APPS.test(kind ?? '') ? [wanted] : [];
  const { name, defaultNamespace = '', unread, isDamaged, objects } = unit;
  // What a plug-in decrypts or fills in is of the same sort as the rest of its unit.
  const isAllHere = !isDamaged && unread.every(({ why }) => why !== NOT_FETCHED);
  if (isAllHere && objects.length > 0 && objects.every(({ manifest }) => manifest.kind === 'Secret'))
    return kind === 'Secret';
  const text = [name, defaultNamespace, ...unread.map(({ what }) => what)].join(' ').toLowerCase();
  return (
    signs.length === 0 ||
    isDamaged ||
    unread.some(({ why }) => why !== NOT_FETCHED) ||
    !wordsOf(defaultNamespace).some((word) => name.includes(word)) ||
    SHARED.test(text) ||
    (kind !== 'Namespace' && wanted !== undefined && /cert|issuer|secret|store|vault/.test(text)) ||
    wordsOf(signs.join(' ')).some((word) => (word.length > 3 ? text : wordsOf(text)).includes(word))
  );
}
