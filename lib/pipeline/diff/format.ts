import { groupBy } from '../../model/collections';
import type { Finding, Unchecked } from '../../model/findings/finding';
import { fenced, markdownText } from '../../model/text/markup';
import type { Change } from './changes';

export interface ClusterDiff {
  readonly cluster: string;
  readonly dangers: readonly Finding[];
  readonly changes: readonly Change[];
  /** The descriptions of the objects that leave the tree, and that the engine does not delete. */
  readonly staying?: readonly string[];
  /** The images that change inside charts. */
  readonly images?: readonly string[];
  /** What synth warns about, whether or not this change causes it. */
  readonly warnings?: readonly Finding[];
  /** The releases that change, and whose objects could not be compared. */
  readonly unchecked?: readonly Unchecked[];
}

type Shown = Omit<Change, 'action'> & { readonly action: keyof typeof SIGNS };

const SIGNS = { remove: '-', stay: '!', change: '~', add: '+' };
const [MAX_NAMES, MAX_ADDED_LINES, MAX_WARNINGS] = [8, 12, 20];
/** GitHub takes 65,536 characters in a comment. */
const MAX_MARKDOWN = 60_000;

/** Items that are the same on several clusters appear once, under all their names. */
function fold<Item>(
  diffs: readonly ClusterDiff[],
  itemsOf: (diff: ClusterDiff) => readonly Item[],
  keyOf: (item: Item) => unknown,
): [string, Item[]][] {
  const all = diffs.flatMap((diff) => itemsOf(diff).map((item) => ({ item, cluster: diff.cluster })));
  const folded = [...groupBy(all, ({ item }) => JSON.stringify(keyOf(item))).values()].map((same) => ({
    item: same[0].item,
    clusters: [...new Set(same.map(({ cluster }) => cluster))],
  }));
  return [...groupBy(folded, ({ clusters }) => clusters.join(' ')).values()]
    .sort(([a], [b]) => b.clusters.length - a.clusters.length)
    .map((group) => {
      const [{ clusters }] = group;
      const more = clusters.length > MAX_NAMES ? ` and ${clusters.length - MAX_NAMES} more` : '';
      return [clusters.slice(0, MAX_NAMES).join(', ') + more, group.map(({ item }) => item)];
    });
}

function shownChanges({ changes, staying = [] }: ClusterDiff): Shown[] {
  return changes.map((change) =>
    change.action === 'remove' && staying.includes(change.what)
      ? { ...change, action: 'stay', lines: ['! leaves the tree, but stays in the cluster'] }
      : change,
  );
}

function changeText({ action, what, unit, lines }: Shown): string {
  const shown =
    action === 'add' && lines.length > MAX_ADDED_LINES
      ? [...lines.slice(0, MAX_ADDED_LINES), `+ … ${lines.length - MAX_ADDED_LINES} more fields`]
      : lines;
  return [
    `${SIGNS[action]} ${what}  (${unit})`,
    ...shown.map((line) => `${line.slice(0, 1)}    ${line.slice(2)}`),
  ].join('\n');
}

type Placed = Finding & { readonly clusters: string; readonly label: string };

function placed(
  diffs: readonly ClusterDiff[],
  findingsOf: (diff: ClusterDiff) => readonly Finding[],
  labelOf: (finding: Finding) => string,
): Placed[] {
  return fold(diffs, findingsOf, ({ code, message }) => [code, message])
    .flatMap(([clusters, findings]) => findings.map((finding) => ({ ...finding, clusters, label: labelOf(finding) })))
    .sort((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
}

/** A heading, and lines for a code block. */
type Section = readonly [title: string, body: string];

function sectionsOf(diffs: readonly ClusterDiff[]): Section[] {
  const order = Object.keys(SIGNS);
  const lists = (title: string, linesOf: (diff: ClusterDiff) => readonly string[]): Section[] =>
    fold(diffs, linesOf, (line) => line).map(([clusters, lines]) => [`${title} ${clusters}`, lines.join('\n')]);
  return [
    ...lists('Images on', ({ images = [] }) => images),
    ...lists('Not compared on', ({ unchecked = [] }) => unchecked.map(({ what, why }) => `${what} (${why})`)),
    ...fold(diffs, shownChanges, (change) => change).map(([clusters, changes]): Section => [
      clusters,
      changes
        .toSorted((a, b) => order.indexOf(a.action) - order.indexOf(b.action))
        .map(changeText)
        .join('\n'),
    ]),
  ];
}

function asText(dangers: readonly Placed[], sections: readonly Section[], warnings: readonly Placed[]): string {
  const block = ({ label, code, clusters, message, fix }: Placed): string =>
    [`${label} ${code}  ${clusters}`.trimEnd(), ...message.split('\n'), ...fix.split('\n')].join('\n  ');
  const changes = sections.map(([title, body]) => `${title}\n${body.replace(/^/gm, '  ')}`);
  return [
    ...dangers.map(block),
    ...(dangers.length + changes.length > 0 ? changes : ['No changes.']),
    ...warnings.map(block),
  ].join('\n\n');
}

function asMarkdown(dangers: readonly Placed[], sections: readonly Section[], warnings: readonly Placed[]): string {
  const item = ({ label, clusters, message, fix }: Placed): string =>
    `- **${label}**${clusters && ` on ${markdownText(clusters)}`}: ${markdownText(`${message} ${fix}`.replaceAll('\n', ' '))}`;
  const more =
    warnings.length > MAX_WARNINGS
      ? [`${warnings.length - MAX_WARNINGS} more warnings. Run \`keelson check\` to see them.`]
      : [];
  const first = dangers.length > 0 ? ['### Dangers', ...dangers.map(item)] : [];
  const last = warnings.length > 0 ? ['### Warnings', ...warnings.slice(0, MAX_WARNINGS).map(item), ...more] : [];
  const changes = sections.map(
    ([title, body]) =>
      `### ${markdownText(title)}\n\n${fenced(body.length > MAX_MARKDOWN / 2 ? `${body.slice(0, MAX_MARKDOWN / 2)}\n…` : body, 'diff')}`,
  );
  // What does not fit is left out of the changes, not of the warnings.
  let size = 0;
  const fitting = (blocks: readonly string[]): string[] =>
    blocks.filter((block) => (size += block.length + 2) < MAX_MARKDOWN);
  const [shownFirst, shownLast, shownSections] = [fitting(first), fitting(last), fitting(changes)];
  const left =
    first.length + last.length + changes.length - shownFirst.length - shownLast.length - shownSections.length;
  return [
    ...shownFirst,
    ...(first.length + changes.length > 0 ? shownSections : ['No changes.']),
    ...shownLast,
    ...(left > 0 ? [`${left} more parts do not fit. Run \`keelson diff\` to see them.`] : []),
  ].join('\n\n');
}

export function formatDiff(diffs: readonly ClusterDiff[], format: 'text' | 'markdown'): string {
  const label = ({ severity, code }: Finding): string =>
    severity === 'error' ? 'REFUSED' : code === 'needs-deploy' ? 'DEPLOY' : 'DANGER';
  const [dangers, warnings] = [
    placed(diffs, (diff) => diff.dangers, label),
    placed(
      diffs,
      (diff) => diff.warnings ?? [],
      () => 'WARNING',
    ),
  ];
  return (format === 'text' ? asText : asMarkdown)(dangers, sectionsOf(diffs), warnings);
}
