import {
  type ChartObject,
  type FailedChart,
  failureIn,
  type Render,
  type RenderedChart,
} from '../../model/charts/render';
import { installedAs } from '../../model/cluster/queries';
import { type Fact, factsFrom, type ReleaseSpec, type UnitSpec } from '../../model/cluster/spec';
import type { ChartContent, Release } from '../../model/cluster/stages';
import { extended } from '../../model/collections';
import { asBlank, blankIn } from '../../model/findings/blanks';
import { error, type Finding, lowered, warning, withCause } from '../../model/findings/finding';
import { chartKey, chartTitle, entryKey, type LockedRelease } from '../../model/formats/lock';
import { refFromText } from '../../model/formats/stored';
import { Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { memoized, remember } from '../../model/memo';
import { handlingOf } from '../charts/cluster-charts';
import { keyOf, nearestEntry } from '../charts/entries';
import { checkValues } from '../charts/values-check';
import { definedKind } from '../order/provides';
import { withGuesses } from './guesses';
import type { Known } from './resolve';

// Adds to a release what the lock and the cache know about its chart.

interface EntryFacts extends Pick<Release, 'provides' | 'needs'> {
  readonly inventory: readonly Ref[];
  readonly keys: ReadonlySet<string>;
}

const factsByEntry = memoized<LockedRelease, Map<Fact['basis'], EntryFacts>>(() => new Map());

/** Many clusters share one entry, so they share its facts too. */
function factsIn(entry: LockedRelease, basis: Fact['basis']): EntryFacts {
  const known = factsByEntry(entry).get(basis);
  if (known) return known;
  const inventory = entry.provides.map(refFromText);
  const guesses = (texts: readonly string[]): Fact[] => factsFrom('guess', texts.map(refFromText));
  return remember(factsByEntry(entry), basis, {
    inventory,
    keys: new Set(inventory.map(refKey)),
    provides: [...factsFrom(basis, inventory), ...guesses(entry.alsoProvides)],
    needs: [...factsFrom(basis, entry.needs.map(refFromText)), ...guesses(entry.optionalNeeds)],
  });
}

export function failureFinding(
  release: ReleaseSpec,
  { failure, usesLookup, isInPatch }: FailedChart,
  isInstalledByHelm: boolean,
): Finding {
  const input = installedAs(release);
  if (isInPatch) {
    const message = `A patch does not fit what ${chartTitle(input)} renders for "${input.name}":\n${failure}`;
    return error(
      'invalid-patch',
      release,
      message,
      'Correct its kind, its name and its path. "keelson build --rendered" prints the objects.',
    );
  }
  const message = `Helm cannot render ${chartTitle(input)} for "${input.name}":\n${failure}`;
  if (failure.includes('chart requires kubeVersion')) {
    const fix = 'Set "kubernetesVersion" on the cluster, or choose another version of the chart.';
    const tooOld = error('invalid-values', release, message, fix);
    return release.target?.kubernetesVersion ? tooOld : lowered(tooOld, "the cluster's version is not known");
  }
  const found = error(
    failure.includes('parse error at') ? 'build-failed' : 'invalid-values',
    release,
    message,
    release.local ? 'Correct the values or the chart.' : 'Correct the values.',
  );
  // In an existing repository, one broken template fails in each environment.
  const finding = release.local?.folder === undefined ? found : withCause(found, `${release.local.folder} ${failure}`);
  const blank = release.local?.folder === undefined ? undefined : blankIn(input.name);
  if (blank !== undefined) return asBlank(finding, blank);
  if (input.hasHiddenValues) return lowered(finding, 'some of its values are known only in the cluster');
  return usesLookup && isInstalledByHelm
    ? lowered(finding, 'the template also looks up objects in the cluster')
    : finding;
}

const crdsIn = memoized(({ objects }: RenderedChart) => {
  const kinds = objects.map((object) => [definedKind(object.manifest), object] as const);
  return new Map<string, ChartObject>(
    kinds.flatMap(([ref, object]) => (ref ? [[`${ref.group}/${ref.kind ?? ''}`, object]] : [])),
  );
});

function crdLookup(render: RenderedChart | undefined, entry: LockedRelease, { lock, cache }: Known): Release['crdOf'] {
  if (render)
    return (groupKind) => {
      const crd = crdsIn(render).get(groupKind);
      return crd && cache?.whole(crd);
    };
  const old = entry.crds?.flatMap((name) => lock?.crds[name] ?? []);
  return old && ((groupKind) => old.find((crd) => `${groupKind}//` === refKey(definedKind(crd) ?? refOf(crd))));
}

function staleFinding(release: ReleaseSpec, entry: LockedRelease, isInCache: boolean): Finding {
  const isSameChart = entry.chart === chartKey(installedAs(release)) || release.local !== undefined;
  const what = isSameChart
    ? `other ${release.local ? 'files or ' : ''}values than the code, or for another cluster`
    : `the chart ${entry.chart}, but the code has ${chartKey(installedAs(release))}`;
  const message = `The lock file has "${release.name}" with ${what}. So the objects of this release were not checked.`;
  const command = isInCache ? '"keelson synth" or "keelson lock"' : '"keelson lock"';
  const fix = `Run ${command}, and commit the lock file. That is also needed after you undo a change that was locked.`;
  return warning('stale-lock', release, message, fix);
}

/** What the cache has for a release, and whether Helm could render it without the network if it has nothing. */
function cachedFor(release: ReleaseSpec, { lock, cache }: Known): { render?: Render; isAtHand: boolean } {
  const input = installedAs(release);
  const content = lock?.charts[chartKey(input)]?.content;
  const render = content === undefined ? undefined : cache?.render(entryKey(keyOf(input), release.target), content);
  return {
    render,
    isAtHand:
      render !== undefined ||
      release.local !== undefined ||
      (content !== undefined && cache?.hasPackage(content) === true),
  };
}

/** Whether Helm could tell more about the release without the network. */
export function isRenderable(release: Release, known: Known): boolean {
  if (release.render) return false;
  const { render, isAtHand } = cachedFor(release, known);
  return isAtHand && !(render && failureIn(render, installedAs(release)));
}

/** A template lacks one of the chart's own values, or gives invalid YAML without reading those of a missing dependency. */
function isBrokenByItself({ local }: ReleaseSpec, { failure }: FailedChart, { releases }: UnitSpec): boolean {
  const keys = releases.flatMap(({ isDependency, options, chart }) =>
    isDependency ? (options?.alias ?? chart.name) : [],
  );
  const [, absent] = /at <\$?\.Values\.(\w+)[.\w]*>: nil pointer/.exec(failure) ?? [];
  if (absent !== undefined) return keys.length > 0 && ![...keys, 'global'].includes(absent);
  const template = local?.files.get(/YAML parse error on [^/\s]+\/(\S+):/.exec(failure)?.[1] ?? '');
  if (template === undefined) return false;
  const actions =
    Buffer.from(template)
      .toString()
      .match(/\{\{[^]*?\}\}/g)
      ?.join() ?? '';
  return ![...keys, '.Subcharts'].some((key) => actions.includes(key));
}

export function resolveRelease(
  given: ReleaseSpec,
  unit: UnitSpec,
  cluster: string,
  known: Known,
  findings: Finding[],
): Release {
  const [{ lock, cache }, input] = [known, installedAs(given)];
  const release = extended(given, { handling: handlingOf(given, unit) });
  if (!lock) return withGuesses(release);
  const [chart, exact] = [lock.charts[chartKey(input)], lock.releases[entryKey(keyOf(input), release.target)]];
  const { render: cached, isAtHand } = cachedFor(release, known);
  const failed = cached && failureIn(cached, input);
  const render = exact && cached && !failed && 'objects' in cached ? cached : undefined;
  const info = (chart?.content !== undefined && cache?.info(chart.content)) || chart;
  findings.push(...checkValues(release, info, exact !== undefined || failed !== undefined));
  const isIncomplete = failed?.lacksDependencies ?? release.local?.lacksDependencies;
  if (failed && !isIncomplete) findings.push(failureFinding(release, failed, release.handling.isRelease));
  if (failed && isIncomplete && isBrokenByItself(release, failed, unit))
    findings.push(lowered(failureFinding(release, failed, false), 'the charts that it depends on were not read'));
  if (render?.despite) findings.push(failureFinding(release, render.despite, release.handling.isRelease));
  const entry = exact ?? (release.isDependency ? undefined : nearestEntry(lock, input, cluster));
  if (!entry && failed)
    return withGuesses(release, `Helm cannot render it${isIncomplete ? ' without the charts that it depends on' : ''}`);
  // Only a check of a repository renders a chart by itself.
  if (!entry) return withGuesses(release, release.local?.originOf && 'helm is not on PATH');

  if (!exact && !failed) findings.push(staleFinding(release, entry, isAtHand));
  const basis = !exact ? 'stale-lock' : input.hasHiddenValues ? 'guess' : 'lock';
  const { inventory, keys, provides, needs } = factsIn(entry, basis);
  const content: ChartContent = !exact
    ? { state: 'stale', why: 'the lock is stale' }
    : input.hasHiddenValues
      ? {
          state: 'partial',
          inventory,
          why: release.local ? 'some of its values were not read' : 'the lock does not have all of its values',
        }
      : { state: 'summary', inventory };
  // What the code declares is certain, whatever the state of the lock.
  const declared = basis === 'lock' ? release.provides.filter(({ ref }) => !keys.has(refKey(ref))) : release.provides;
  const own = new Set(declared.map(({ ref }) => refKey(ref)));
  return extended(release, {
    content,
    entry,
    render,
    crdOf: entry.chart === chartKey(input) ? crdLookup(render, entry, known) : undefined,
    listsAll: release.listsAll || basis === 'lock',
    provides:
      declared.length === 0
        ? provides
        : [...declared, ...(basis === 'lock' ? provides : provides.filter(({ ref }) => !own.has(refKey(ref))))],
    needs: [...release.needs, ...needs],
  });
}
