import type { CopiedFile, ReleasePlan, UnitPlan } from '../../model/cluster/plan';
import { warning, type Finding } from '../../model/findings/finding';
import { chartKey, folderKey, releaseKey, type Lock } from '../../model/formats/lock';
import { refFromText } from '../../model/formats/stored';
import { sortedRefs } from './facts';
import { withGuesses } from './guesses';
import { withValuesRestored } from './hidden-values';
import { checkValues } from './values-check';

const RELOCK = 'Run "keelson lock".';

function withChartFacts(release: ReleasePlan, lock: Lock, findings: Finding[]): ReleasePlan {
  const exact = lock.releases[releaseKey(release)];
  const entry =
    exact ??
    Object.entries(lock.releases).find(([key]) => key.startsWith(`${release.namespace}/${release.name} `))?.[1];
  findings.push(...checkValues(release, lock, exact !== undefined));
  if (!entry) return withGuesses(release);
  const [provides = [], also = [], needs = [], optional = []] = [
    entry.provides,
    entry.alsoProvides,
    entry.needs,
    entry.optionalNeeds,
  ].map((texts) => texts.map(refFromText));
  const isSameChart = entry.chart === chartKey(release);
  const crds = isSameChart ? entry.crds.flatMap((name) => lock.crds[name] ?? []) : undefined;
  if (!exact) {
    const change = isSameChart ? 'other values' : `the chart ${entry.chart}`;
    findings.push(
      warning(
        'stale-lock',
        release,
        `The lock has "${release.name}" with ${change}. Its facts count as guesses.`,
        RELOCK,
      ),
    );
  }
  if (!exact || release.hasHiddenValues) {
    return {
      ...release,
      crds,
      likelyProvides: [...provides, ...also],
      optionalNeeds: [...needs, ...optional],
      contents: exact && provides,
    };
  }
  return {
    ...release,
    crds,
    contents: provides,
    provides: sortedRefs([...provides, ...(release.provides ?? [])]),
    likelyProvides: also,
    needs: [...release.needs, ...needs],
    optionalNeeds: optional,
    factsFromVersion: undefined,
  };
}

export function filesOfFolder({ copiedFiles }: Pick<UnitPlan, 'copiedFiles'>, folder: string): CopiedFile[] {
  // A kustomization may reach any file that the same construct copied.
  const top = `${folder.split('/')[0] ?? ''}/`;
  return copiedFiles.filter(({ path }) => path.startsWith(top));
}

function withFolderObjects(unit: UnitPlan, lock: Lock): UnitPlan {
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

/** Adds what the lock knows about a unit's charts and folders, and what can be guessed about the rest. */
export function withFacts(unit: UnitPlan, lock: Lock | undefined, findings: Finding[]): UnitPlan {
  if (unit.releases.length + unit.kustomizeFolders.length === 0) return unit;
  if (!lock) return { ...unit, releases: unit.releases.map(withGuesses) };
  return {
    ...withFolderObjects(unit, lock),
    releases: unit.releases.map((release) => withChartFacts(release, lock, findings)),
  };
}
