import type { Edge } from '../../model/cluster/engine-view';
import { hasVariable, releasesOf } from '../../model/cluster/queries';
import type { RepositoryCluster } from '../../model/cluster/stages';
import {
  error,
  type Finding,
  linked,
  lowered,
  type Subject,
  type Unchecked,
  withCause,
} from '../../model/findings/finding';
import { isMisspelt } from '../../model/text/misspelt';
import { wordPattern } from '../../model/text/names';
import { isWithin } from '../../model/text/paths';
import { checkLateProviders } from './late-providers';
import { hasOpenGaps } from './gaps';
import { subjectOf, timelineOf } from './timeline';

// The dependsOn lists and waves of an existing repository, by themselves.

function cycleFinding(cycle: readonly Edge[], cluster: RepositoryCluster): Finding {
  const steps = cycle.flatMap(({ unit, reason }, index) =>
    reason ? { from: subjectOf(cycle.at(index - 1)?.unit ?? ''), to: subjectOf(unit), reason } : [],
  );
  const [first] = steps;
  const subject: Subject =
    cluster.units.find(({ name }) => name === first?.from) ??
    releasesOf(cluster).find(({ installation }) => installation?.key === first?.from) ??
    cluster;
  const lines = steps.map(({ from, to, reason }) => `  "${from}" waits for "${to}": ${reason}`);
  const message =
    steps.length === 1
      ? `"${first?.from ?? ''}" depends on itself, so it never starts.`
      : ['These wait for each other, so none becomes ready:', ...lines].join('\n');
  return error('cycle', subject, message, 'Drop one of the dependencies.');
}

const withoutNamespace = (name: string): string => name.replace(/.*\//, '');

/** Ties together the findings about what one file depends on. */
export const aboutDependency = (finding: Finding, name: string | undefined): Finding =>
  linked(finding, 'dependency', finding.file, name);

function dangling(cluster: RepositoryCluster, unchecked: Unchecked[]): Finding[] {
  const { units } = cluster;
  const around = [...units, ...(cluster.neighbours ?? [])];
  const known = new Set([
    ...around.map(({ name }) => name),
    ...releasesOf({ units: around }).map(({ installation }) => installation?.key),
  ]);
  const damaged = units.flatMap(({ isDamaged, paths }) =>
    isDamaged && paths ? [...paths.files, ...paths.folders] : [],
  );
  /** The unit that has it may have failed to build, which has a finding of its own. */
  const mayBeLost = (name: string): boolean => {
    const pattern = new RegExp(
      `^metadata:(\\r?\\n .*){0,20}?\\r?\\n {2}name: *["']?${wordPattern(withoutNamespace(name))}`,
      'm',
    );
    const isLost =
      damaged.length > 0 &&
      cluster.filesWith?.(pattern).some((file) => damaged.some((path) => isWithin(path, file))) === true;
    if (isLost) unchecked.push({ what: `whether "${name}" exists`, why: 'a unit does not build' });
    return isLost;
  };
  const check = (subject: Subject, who: string, names: readonly string[]): Finding[] =>
    names
      .filter((name) => !known.has(name) && !hasVariable(cluster, name) && !mayBeLost(name))
      .map((name) => {
        const meant = [...known].find((one = '') => isMisspelt(withoutNamespace(name), withoutNamespace(one)));
        const message = `"${who}" depends on "${name}", which this cluster does not get. It would wait for ever.`;
        const fix = `${meant ? `Did you mean "${meant}"? ` : ''}Correct the name and the namespace, or drop the dependency.`;
        const found = withCause(error('dangling-dependency', subject, message, fix), name);
        const finding = aboutDependency(found, withoutNamespace(name));
        return units.some(hasOpenGaps) ? lowered(finding, 'a part of the repository was not read') : finding;
      });
  const findings = units.flatMap((unit) => [
    ...check(unit, unit.name, unit.order.dependsOn),
    ...unit.releases.flatMap((release) =>
      check(release, release.installation?.key ?? '', release.installation?.dependsOn ?? []),
    ),
  ]);
  // The cluster's own unit of that name shows that the namespace is wrong, whatever other entries have.
  const ownNames = new Set([...known].map((name = '') => withoutNamespace(name)));
  const mayBeElsewhere = ({ cause = '' }: Finding): boolean => !ownNames.has(withoutNamespace(cause));
  const shared = findings
    .filter(mayBeElsewhere)
    .find(({ cause = '' }) => cluster.mayShare?.has(cause) === true || cluster.mayShare?.has(withoutNamespace(cause)));
  // An entry that needs another is only a part of its cluster, and a script may apply a third part.
  const why = `another entry has "${shared?.cause ?? ''}", so this one seems to be only a part of its cluster`;
  return findings.map((finding) =>
    shared && mayBeElsewhere(finding) ? withCause(lowered(finding, why), 'another entry') : finding,
  );
}

export function checkDeclaredOrder(cluster: RepositoryCluster, unchecked: Unchecked[]): Finding[] {
  const actual = timelineOf(cluster, 'actual');
  const cycles = actual.cycles().map((cycle) => cycleFinding(cycle, cluster));
  // On a cycle, everything comes after everything else.
  const late = cycles.length > 0 ? [] : checkLateProviders(cluster, timelineOf(cluster, 'intended'), actual, unchecked);
  return [...cycles, ...dangling(cluster, unchecked), ...late];
}
