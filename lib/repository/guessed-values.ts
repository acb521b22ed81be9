import { posix } from 'node:path';
import type { Texts } from '../io/source/texts';
import { releasesOf } from '../model/cluster/queries';
import type { RepositoryCluster, RepositoryUnit } from '../model/cluster/stages';
import { reachable } from '../model/collections';
import type { Finding, Unchecked } from '../model/findings/finding';
import { isMadeUp, MADE_UP } from '../model/text/made-up';
import { isWithin } from '../model/text/paths';
import { knownValues, openTemplates } from './open-values';
import { ENTRY } from './reconcile';

// Keelson renders some charts with values of its own making. What is wrong only with those is not the user's mistake.

const DEPENDS_ON_VALUES = /^(invalid-(field|values)|missing-(field|file|port|reference)|route-rejected)$/;

/** Without the real values, what a chart hands on may be empty. */
const HANDS_ON = /"values(Object)?":/;

const QUOTES_STAND_IN = new RegExp(`"${MADE_UP.source}"\\.`);

export interface GuessedValues {
  /** The entry is a chart whose values Git does not have. */
  readonly isRootGuessed: boolean;
  readonly mayExplain: (finding: Finding) => boolean;
  readonly unchecked: readonly Unchecked[];
}

/** The templates that get a value from a file which was not read, such as one in a private repository. */
function templatesLackingValues(
  units: readonly RepositoryUnit[],
  texts: Texts,
): { unit: string; file: string; name: string }[] {
  return units.flatMap(({ name: unit, releases }) =>
    releases.flatMap(({ hasHiddenValues, local: { folder } = {}, values }) => {
      if (!hasHiddenValues || folder === undefined) return [];
      return openTemplates(folder, knownValues(folder, values, texts), texts).map((file) => ({
        unit,
        file: texts.repository.display(file),
        name: posix.relative(folder, file),
      }));
    }),
  );
}

export function guessedValuesIn(clusters: readonly RepositoryCluster[], texts: Texts): GuessedValues {
  const lacksValues = ({ releases }: RepositoryUnit): boolean =>
    releases.some(({ hasHiddenValues }) => hasHiddenValues);
  const all = clusters.flatMap(({ units }) => units);
  const isRootGuessed = all.some(
    ({ name, releases }) => name === ENTRY && releases.some((one) => one.hasHiddenValues && !one.installation),
  );
  const first = all.filter((unit) => lacksValues(unit) && (isRootGuessed || isMadeUp(unit.sync)));
  // A chart hands its values on to the charts of the syncs that it renders.
  const heirsOf = ({ name }: RepositoryUnit): RepositoryUnit[] =>
    all.filter(
      ({ parent, releases, sync }) =>
        parent === name &&
        releases.some(({ values }) => Object.keys(values).length > 0 || HANDS_ON.test(JSON.stringify(sync?.spec))),
    );
  const units = [...reachable(first, heirsOf)];
  const names = new Set(units.map(({ name }) => name));
  const folders = releasesOf({ units }).flatMap(({ local }) =>
    local?.folder === undefined ? [] : texts.repository.display(local.folder),
  );
  const templates = templatesLackingValues(
    all.filter(({ name }) => !names.has(name)),
    texts,
  );
  return {
    mayExplain: ({ code, path = '', file, message }) =>
      (names.has(path) && QUOTES_STAND_IN.test(message)) ||
      (DEPENDS_ON_VALUES.test(code) &&
        ((code !== 'missing-file' && path !== ENTRY && names.has(path)) ||
          templates.some(
            ({ unit, file: own, name }) =>
              unit === path && (own === file || [`/${name}:`, ` from ${name} `].some((one) => message.includes(one))),
          ) ||
          (file !== undefined && folders.some((folder) => isWithin(folder, file))))),
    isRootGuessed,
    unchecked: [
      ...[...new Set(folders)].map((folder) => ({
        what: `what the chart in ${folder} renders with its real values`,
        why: isRootGuessed ? `Git does not say which values the entry gets; pass --values` : 'the cluster is made up',
      })),
      ...templates.map(({ file }) => ({ what: `what ${file} renders`, why: 'it uses a value that was not read' })),
    ],
  };
}
