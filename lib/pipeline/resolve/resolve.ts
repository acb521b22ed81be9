import { withEngineObject, type EngineDriver } from '../../model/cluster/driver';
import { factsFrom, type CopiedFile, type Fact, type ReleaseSpec, type UnitSpec } from '../../model/cluster/spec';
import type { ChartContent, Release, ResolvedUnit } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { warning, type Finding } from '../../model/findings/finding';
import { chartKey, folderKey, releaseKey, type Lock } from '../../model/formats/lock';
import { refFromText } from '../../model/formats/stored';
import { refKey } from '../../model/kubernetes/ref';
import { withGuesses } from './guesses';
import { withValuesRestored } from './hidden-values';
import { checkValues } from './values-check';

function withChartFacts(release: ReleaseSpec, lock: Lock | undefined, findings: Finding[]): Release {
  const input = release.patched ?? release;
  const entries = lock?.releases ?? {};
  const exact = lock && entries[releaseKey(input)];
  const entry =
    exact ?? Object.entries(entries).find(([key]) => key.startsWith(`${input.namespace}/${input.name} `))?.[1];
  if (lock) findings.push(...checkValues({ ...input, origin: release.origin }, lock, exact !== undefined));
  if (!lock || !entry) return withGuesses(release);

  const isSameChart = entry.chart === chartKey(input);
  if (!exact) {
    const message = `The lock has "${release.name}" with ${isSameChart ? 'other values' : `the chart ${entry.chart}`}. A stale entry still sets the install order, but cannot cause an error.`;
    findings.push(warning('stale-lock', release, message, 'Run "keelson lock".'));
  }
  const inventory = entry.provides.map(refFromText);
  const [basis, content]: [Fact['basis'], ChartContent] = !exact
    ? ['stale-lock', { state: 'unread', why: 'the lock is stale' }]
    : input.hasHiddenValues
      ? ['guess', { state: 'partial', inventory, why: 'the lock does not have all of its values' }]
      : ['lock', { state: 'summary', inventory }];
  const guesses = (texts: readonly string[]): Fact[] => factsFrom('guess', texts.map(refFromText));
  return {
    ...release,
    content,
    crds: isSameChart ? entry.crds.flatMap((name) => lock.crds[name] ?? []) : [],
    listsAll: release.listsAll || basis === 'lock',
    provides: [
      ...uniqueBy([...release.provides, ...factsFrom(basis, inventory)], ({ ref }) => refKey(ref)),
      ...guesses(entry.alsoProvides),
    ],
    needs: [...release.needs, ...factsFrom(basis, entry.needs.map(refFromText)), ...guesses(entry.optionalNeeds)],
  };
}

export function filesOfFolder({ copiedFiles }: Pick<UnitSpec, 'copiedFiles'>, folder: string): CopiedFile[] {
  // A kustomization may reach any file that the same construct copied.
  const top = `${folder.split('/')[0] ?? ''}/`;
  return copiedFiles.filter(({ path }) => path.startsWith(top));
}

function withFolderObjects(unit: UnitSpec, lock: Lock): UnitSpec {
  const built = unit.kustomizeFolders.flatMap((folder) => {
    const files = filesOfFolder(unit, folder);
    const manifests = lock.folders[folderKey(folder, files)]?.map((locked) => withValuesRestored(locked, files));
    return manifests ? { folder, manifests } : [];
  });
  const objects = built.flatMap(({ folder, manifests }) =>
    manifests.map((manifest) => ({
      manifest: { ...manifest, metadata: { namespace: unit.namespace, ...manifest.metadata } },
      origin: unit.origin,
      copiedFile: folder,
    })),
  );
  return {
    ...unit,
    objects: [...unit.objects, ...objects],
    kustomizeFolders: unit.kustomizeFolders.filter((name) => !built.some(({ folder }) => folder === name)),
  };
}

/** What the pipeline knows besides the cluster itself. */
export interface Known {
  readonly lock?: Lock;
  /** Of every engine, because a cluster may hold the objects of another engine than its own. */
  readonly drivers: readonly EngineDriver[];
}

/** Adds what the lock knows about a unit's charts and folders, guesses about the rest, and reads the engines' objects. */
export function resolveUnit(unit: UnitSpec, { lock, drivers }: Known, findings: Finding[]): ResolvedUnit {
  const opened = lock && unit.kustomizeFolders.length > 0 ? withFolderObjects(unit, lock) : unit;
  return {
    ...opened,
    objects: opened.objects.map((object) => withEngineObject(object, drivers)),
    releases: unit.releases.map((release) => withChartFacts(release, lock, findings)),
  };
}
