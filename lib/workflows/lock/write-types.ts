// Writes chart-values.ts and the folder chart-kinds beside the lock.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import compareVersions from 'semver/functions/compare-loose';
import validVersion from 'semver/functions/valid';
import { ChartStore } from '../../io/charts/cache';
import { withSubchartsUnpacked } from '../../io/charts/package';
import { replaceFile } from '../../io/replace-file';
import { compareText } from '../../model/collections';
import { aboutFile, error, type Finding } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import type { Lock, LockedChart, LockedRelease } from '../../model/formats/lock';
import { refFromText } from '../../model/formats/stored';
import type { Manifest } from '../../model/kubernetes/manifest';
import { definedKind } from '../../pipeline/order/provides';
import { formatClasses } from './crd-classes';
import { formatTypes, typedChartOf, TYPES_FILE, TYPES_MARKER } from './types-file';
import type { TypedChart } from './value-type';

const KINDS_FOLDER = 'chart-kinds';

/** Undefined for a file that Keelson did not write. A checkout may have changed the line ends. */
function ownText(file: string): string | undefined {
  const text = statSync(file, { throwIfNoEntry: false })?.isFile()
    ? readFileSync(file, 'utf8').replaceAll('\r\n', '\n')
    : '';
  return text.trimStart().startsWith(TYPES_MARKER) ? text : undefined;
}

function foreignFile(file: string): Finding[] {
  if (!existsSync(file) || ownText(file) !== undefined) return [];
  const message = `Keelson did not write ${file}, and leaves it as it is.`;
  return [error('foreign-file', aboutFile(file), message, 'Rename it, and run "keelson lock --types" again.')];
}

/** Undefined if the cache lacks the chart. A lock of version 1 has all but the descriptions itself. */
function typedChart(chart: LockedChart, store: ChartStore): TypedChart | undefined {
  if (chart.content === undefined) return chart;
  const packaged = store.package(chart.content);
  const files = packaged && withSubchartsUnpacked(packaged, aboutFile());
  return files && typedChartOf(files);
}

/** Those of the newest chart come first. Undefined if the cache lacks a release. */
function crdsOf({ releases, charts }: Lock, store: ChartStore): Manifest[] | undefined {
  const versionOf = ({ chart }: LockedRelease): string => validVersion(charts[chart]?.resolved, true) ?? '0.0.0';
  const lists = Object.entries(releases)
    .filter(([, { provides, objects }]) => objects && provides.some((text) => refFromText(text).name === undefined))
    .sort(([keyA, a], [keyB, b]) => compareVersions(versionOf(b), versionOf(a)) || compareText(keyA, keyB))
    .map(([key, { chart }]) => store.render(key, charts[chart]?.content ?? ''))
    .map((render) =>
      render && 'objects' in render ? render.objects.filter(({ manifest }) => definedKind(manifest)) : undefined,
    );
  return lists.includes(undefined)
    ? undefined
    : lists.flatMap((objects = []) => objects.map((object) => store.whole(object)));
}

function writeClasses(folder: string, crds: readonly Manifest[], listener: Listener): Finding[] {
  const files = formatClasses(crds, TYPES_MARKER);
  const foreign = [...files.keys()].flatMap((name) => foreignFile(join(folder, name)));
  if (foreign.length > 0) return foreign;
  for (const name of statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [])
    if (!files.has(name) && ownText(join(folder, name)) !== undefined) rmSync(join(folder, name));
  if (files.size > 0) mkdirSync(folder, { recursive: true });
  for (const [name, text] of files) if (text !== ownText(join(folder, name))) replaceFile(join(folder, name), text);
  if (files.size > 0) listener.say(`${folder}: ${files.size} API groups`);
  return [];
}

/** The marker is the user's standing request, so that no one has to remember the flag. */
export function writeTypes(
  lockFile: string,
  lock: Lock,
  store: ChartStore,
  isAsked: boolean,
  listener: Listener,
): Finding[] {
  const file = join(dirname(lockFile), TYPES_FILE);
  const old = ownText(file);
  if (old === undefined && !isAsked) return [];
  if (old === undefined && existsSync(file)) return foreignFile(file);
  const [charts, crds] = [
    Object.entries(lock.charts).map(([key, chart]) => [key, typedChart(chart, store)] as const),
    crdsOf(lock, store),
  ];
  const typed = charts.flatMap(([key, chart]) => (chart ? [[key, chart] as const] : []));
  // Leaving a type out would break the code that imports it.
  if (typed.length < charts.length || !crds) {
    listener.note(`${file} stays as it is, because the cache lacks a chart.`);
    return [];
  }
  const text = formatTypes(Object.fromEntries(typed));
  if (text !== old) replaceFile(file, text);
  listener.say(`${file}: ${charts.length} charts${text === old ? ', unchanged' : ''}`);
  return writeClasses(join(dirname(lockFile), KINDS_FOLDER), crds, listener);
}
