import { NOT_LOCKED } from '../../model/charts/not-locked';
import type { Release, ResolvedUnit } from '../../model/cluster/stages';
import type { Unchecked } from '../../model/findings/finding';
import { chartTitle } from '../../model/formats/lock';

/** Content of a unit that Keelson cannot look into. */
export interface UnreadSource extends Unchecked {
  /** The user has said what it provides, so nothing else is expected of it. */
  readonly declared: boolean;
  readonly isChart: boolean;
  /** The lock says how it was before its values changed, which still sets the order. */
  readonly isStale?: boolean;
}

/** For a built-in chart in another version than the pinned one, which the lock does not have either. */
export function factsFromVersion({ pinnedVersion, chart, content }: Release): string | undefined {
  return pinnedVersion === chart.version || content.state === 'summary' || content.state === 'stale'
    ? undefined
    : pinnedVersion;
}

export function unreadSources(unit: ResolvedUnit): UnreadSource[] {
  const declared = unit.provides !== undefined;
  const sources: UnreadSource[] = unit.unread.map((part) => ({ ...part, declared, isChart: false }));
  for (const release of unit.releases) {
    const { content, listsAll, patched = release } = release;
    if (content.state === 'summary') continue;
    const version = factsFromVersion(release);
    const why = version === undefined ? content.why : `ordered by what version ${version} provides`;
    sources.push({
      what: `chart ${chartTitle(patched)}`,
      why,
      declared: declared || listsAll || version !== undefined,
      isChart: true,
      isStale: content.state === 'stale' && !patched.hasHiddenValues,
    });
  }
  for (const folder of unit.kustomizeFolders) {
    sources.push({
      what: `folder ${unit.name}/${folder}`,
      why: NOT_LOCKED,
      declared,
      isChart: false,
    });
  }
  if (unit.remote) {
    const { url, path, revision } = unit.remote;
    const what = `${path} of ${url} at ${revision.value}`;
    const ofTenant = unit.remoteObjects ? 'only its state at the last "keelson lock" is known' : NOT_LOCKED;
    sources.push({
      what,
      why: unit.tenant ? ofTenant : 'synth does not fetch other repositories',
      declared,
      isChart: false,
    });
  }
  return sources;
}

/** The unit may provide anything. */
export function isOpaque(unit: ResolvedUnit): boolean {
  return unreadSources(unit).some(({ declared }) => !declared);
}

export function mayNeedAnything(unit: ResolvedUnit): boolean {
  return unreadSources(unit).some(({ declared, isStale }) => !declared && !isStale);
}
