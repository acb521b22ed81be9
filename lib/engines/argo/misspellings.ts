import { distance } from 'fastest-levenshtein';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository } from '../../model/cluster/stages';
import { type Finding, warning, withCause } from '../../model/findings/finding';
import { textAt, textsAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { isMisspelt } from '../../model/text/misspelt';
import { wordPattern } from '../../model/text/names';
import { ARGO_HOOK, isWholeNumber, syncOptionsOf, WAVE, waveOf } from './annotations';
import { IN_CLUSTER } from './applying';
import { CHART_HANDLING } from './charts';
import { FINALIZER } from './read';

// Texts that no schema checks, and that Argo CD compares letter by letter.

const OPTIONS = [
  ...['ApplyOutOfSyncOnly', 'CreateNamespace', 'FailOnSharedResource', 'PruneLast', 'Replace'],
  ...['RespectIgnoreDifferences', 'ServerSideApply', 'SkipDryRunOnMissingResource'],
].map((name) => `${name}=true`);

const CLUSTER_SECRET = /secret-type["']?: *["']?cluster\b/;

const HOOKS = [...Object.keys(CHART_HANDLING.hooks[ARGO_HOOK] ?? {}), 'Skip'];

/** Argo CD never takes off a finalizer that it does not know. */
function misspeltFinalizers(application: PlannedObject): Finding[] {
  const isMeant = (name: string): boolean => /^resources?-finalizer|[./]resources?-finalizer/.test(name);
  return textsAt(application.manifest.metadata, 'finalizers')
    .filter((name) => isMeant(name) && name.replace(/\/(fore|back)ground$/, '') !== FINALIZER)
    .map((name) => {
      const message = `${describeObject(application.manifest)} has the finalizer "${name}", which Argo CD does not know. A deletion would never finish.`;
      const fix = `Take it out. To delete the Application's objects with it, write "${FINALIZER}".`;
      return withCause(warning('invalid-field', application, message, fix), name);
    });
}

function misspeltOptions(application: PlannedObject): Finding[] {
  const options = syncOptionsOf(application.manifest);
  return options.flatMap((option) => {
    const meant = OPTIONS.filter(
      (one) =>
        !options.includes(one) && (option.includes(one) || distance(one.toLowerCase(), option.toLowerCase()) <= 2),
    );
    if (meant.length === 0) return [];
    const message = `${describeObject(application.manifest)} has the sync option "${option}", which Argo CD ignores.`;
    const fix = `Write ${meant.join(' and ')}. Each option is an item of its own in the list.`;
    return withCause(warning('no-effect', application, message, fix), option);
  });
}

function isRegistered(destination: string, cluster: AnyCluster): boolean {
  const filesWith = (pattern: RegExp): readonly string[] =>
    (isRepository(cluster) && cluster.filesWith?.(pattern)) || [];
  const secrets = filesWith(CLUSTER_SECRET);
  return filesWith(new RegExp(wordPattern(destination))).some((file) => secrets.includes(file));
}

/** Keelson would take it for another cluster, which Git need not describe. */
function misspeltDestination(application: PlannedObject, cluster: AnyCluster): Finding[] {
  const { manifest } = application;
  return Object.entries({ server: IN_CLUSTER, name: 'in-cluster' }).flatMap(([field, meant]) => {
    const given = textAt(manifest.spec, 'destination', field) ?? meant;
    if (given === `${meant}/` || !isMisspelt(given, meant)) return [];
    if (isRegistered(given, cluster)) return [];
    const message = `${describeObject(manifest)} deploys to the cluster "${given}". Argo CD syncs nothing unless it knows such a cluster.`;
    return withCause(warning('missing-reference', application, message, `Did you mean "${meant}"?`), given);
  });
}

export const misspellings = (application: PlannedObject, cluster: AnyCluster): Finding[] => [
  ...misspeltFinalizers(application),
  ...misspeltOptions(application),
  ...misspeltDestination(application, cluster),
];

/** Argo CD takes the object for a hook, and has no phase in which to run it. */
function misspeltHooks(object: PlannedObject): Finding[] {
  const given = textAt(object.manifest.metadata.annotations, ARGO_HOOK);
  if (!given || /[${]/.test(given) || given.split(',').some((one) => HOOKS.includes(one.trim()))) return [];
  const message = `${describeObject(object.manifest)} is a hook for "${given}", which Argo CD does not know. It is never applied.`;
  return [withCause(warning('no-effect', object, message, `Write one of ${HOOKS.join(', ')}.`), given)];
}

function misspeltWaves(object: PlannedObject): Finding[] {
  const given: unknown = object.manifest.metadata.annotations?.[WAVE];
  if (typeof given !== 'string' || given === '' || /[${<]/.test(given) || isWholeNumber(given)) return [];
  const message = `${describeObject(object.manifest)} has the sync wave "${given}", which is not a whole number. Argo CD applies it in wave ${waveOf(object.manifest)}.`;
  return [withCause(warning('no-effect', object, message, 'Write a whole number.'), WAVE)];
}

export const misspeltAnnotations = (object: PlannedObject): Finding[] => [
  ...misspeltHooks(object),
  ...misspeltWaves(object),
];
