import { groupBy } from '../../model/collections';
import type { Finding } from '../../model/findings/finding';
import { fenced, markdownText } from '../../model/text/markup';
import type { Change } from './changes';

export interface ClusterDiff {
  readonly cluster: string;
  readonly dangers: readonly Finding[];
  readonly changes: readonly Change[];
  /** The descriptions of the objects that leave the tree, and that the engine does not delete. */
  readonly staying?: readonly string[];
}

type Shown = Omit<Change, 'action'> & { readonly action: keyof typeof SIGNS };

const SIGNS = { remove: '-', stay: '!', change: '~', add: '+' };
const [MAX_NAMES, MAX_ADDED_LINES] = [8, 12];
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

export function formatDiff(diffs: readonly ClusterDiff[], format: 'text' | 'markdown'): string {
  const order = Object.keys(SIGNS);
  const dangers = fold(
    diffs,
    (diff) => diff.dangers,
    ({ code, message }) => [code, message],
  ).flatMap(([clusters, findings]) => findings.map((finding) => ({ ...finding, clusters })));
  dangers.sort((a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'));
  const sections = fold(diffs, shownChanges, (change) => change).map(([clusters, changes]) => ({
    clusters,
    body: changes
      .toSorted((a, b) => order.indexOf(a.action) - order.indexOf(b.action))
      .map(changeText)
      .join('\n'),
  }));
  if (dangers.length + sections.length === 0) return 'No changes.';
  const label = ({ severity, code }: Finding): string =>
    severity === 'error' ? 'REFUSED' : code === 'needs-deploy' ? 'DEPLOY' : 'DANGER';
  if (format === 'text') {
    const warnings = dangers.map((danger) =>
      [`${label(danger)} ${danger.code}  ${danger.clusters}`.trimEnd(), danger.message, ...danger.fix.split('\n')].join(
        '\n  ',
      ),
    );
    return [...warnings, ...sections.map(({ clusters, body }) => `${clusters}\n${body.replace(/^/gm, '  ')}`)].join(
      '\n\n',
    );
  }
  const warnings = dangers.map(
    (danger) =>
      `- **${label(danger)}**${danger.clusters && ` on ${markdownText(danger.clusters)}`}: ${markdownText(danger.message)} ${markdownText(danger.fix.replaceAll('\n', ' '))}`,
  );
  const blocks = [
    ...(warnings.length > 0 ? ['### Dangers', ...warnings] : []),
    ...sections.map(
      ({ clusters, body }) =>
        `### ${markdownText(clusters)}\n\n${fenced(body.length > MAX_MARKDOWN / 2 ? `${body.slice(0, MAX_MARKDOWN / 2)}\n…` : body, 'diff')}`,
    ),
  ];
  let size = 0;
  const fitting = blocks.filter((block) => (size += block.length + 2) < MAX_MARKDOWN);
  return [
    ...fitting,
    ...(fitting.length < blocks.length
      ? [`${blocks.length - fitting.length} more parts do not fit. Run \`keelson diff\` to see them.`]
      : []),
  ].join('\n\n');
}
