import type * as Yaml from 'yaml';
import { aboutFile, collecting, refuse } from '../findings/finding';
import { isPlainMap } from '../kubernetes/manifest';
import { sidesOf } from '../text/conflict-markers';
import { refuseInvisible } from '../text/invisible';
import { parser, readYaml } from '../text/yaml-reader';

// The file of versions, which people and bots write too. Every scalar in it is text.

export const VERSIONS_FILE = 'versions.yaml';

/** By environment, and then by name. */
export type VersionTable = ReadonlyMap<string, ReadonlyMap<string, string>>;

const EXAMPLE = 'Write each environment on a line such as "dev:", with indented lines such as "shop: 1.4.2" below it.';

export function parseVersions(text: string, file: string): VersionTable {
  const fail = (message: string, fix = EXAMPLE): never => refuse('invalid-yaml', aboutFile(file), message, fix);
  refuseInvisible(text, file);
  if (sidesOf(text)) fail('A Git merge has left conflict markers in this file.', 'Keep one side of each conflict.');
  const documents = readYaml(text, (line) => ({ path: '', file, line }), 'failsafe').filter(
    ({ value }) => value !== '',
  );
  if (documents.length > 1) fail('This file has more than one YAML document.', 'Take out the "---" between them.');
  const entriesOf = (value: unknown, what: string): [string, unknown][] =>
    value === '' ? [] : isPlainMap(value) ? Object.entries(value) : fail(`${what} is not a map.`);
  const versionIn = (environment: string, [name, version]: [string, unknown]): [string, string] =>
    typeof version === 'string' && /^\S[^\n]*$/.test(version) && !/^(~|null)$/.test(version)
      ? [name, version]
      : fail(`"${name}" of "${environment}" has no version.`);
  return new Map(
    entriesOf(documents[0]?.value ?? '', 'The file').map(([environment, names]) => [
      environment,
      new Map(entriesOf(names, `"${environment}"`).map((entry) => versionIn(environment, entry))),
    ]),
  );
}

/** With quotes where another program would read a number or a boolean. */
function written(text: string, quote = ''): string {
  const isPlain = /^\w([-\w.+@:/]*\w)?$/.test(text) && parser().parse(text, { version: '1.1' }) === text;
  if (quote === '' && isPlain) return text;
  return quote === '"' ? JSON.stringify(text) : `'${text.replaceAll("'", "''")}'`;
}

/** Changes no other character, so comments and layout stay. */
function edited(text: string, environment: string, name: string, version: string): string | undefined {
  const { isMap, isNode, isScalar, parseDocument } = parser();
  const splice = (from: number, to: number, added: string): string => text.slice(0, from) + added + text.slice(to);
  const names = parseDocument(text, { schema: 'failsafe' }).get(environment, true);
  if (!isNode(names) || !names.range) return undefined;
  const old = isMap(names) ? names.get(name, true) : undefined;
  if (isNode(old) && old.range)
    return splice(old.range[0], old.range[1], written(version, /^['"]/.exec(text.slice(old.range[0]))?.[0]));
  const [[start], entry] = [names.range, `${written(name)}: ${written(version)}`];
  if (isMap(names) && names.flow) return splice(start + 1, start + 1, ` ${entry}${names.items.length > 0 ? ',' : ' '}`);
  if (!isMap(names) && !isScalar(names)) return undefined;
  const last = isMap(names) ? (names.items.at(-1)?.value as Yaml.Node).range?.[1] : undefined;
  const from = last ?? text.slice(0, start).trimEnd().length;
  const end = from + text.slice(from).search(/\r?\n|$/);
  const indent = isMap(names) ? start - text.lastIndexOf('\n', start) - 1 : 2;
  return splice(end, end, `${text.includes('\r\n') ? '\r\n' : '\n'}${' '.repeat(indent)}${entry}`);
}

function linesOf(table: VersionTable): string {
  return JSON.stringify([...table].map(([environment, names]) => [environment, [...names].sort()]));
}

export function withVersion(text: string, file: string, environment: string, name: string, version: string): string {
  const before = parseVersions(text, file);
  const wanted = new Map(before).set(environment, new Map(before.get(environment)).set(name, version));
  const after = edited(text, environment, name, version) ?? text;
  const got = collecting([], () => parseVersions(after, file));
  if (got && linesOf(got) === linesOf(wanted)) return after;
  const message = `"${name}" of "${environment}" cannot change by itself, because the file shares it through a YAML anchor.`;
  return refuse('unsupported', aboutFile(file), message, 'Write that version out in each environment.');
}

/** Adds an environment at the end, which starts with the versions of the last one. */
export function withEnvironment(text: string, file: string, environment: string): string {
  const table = parseVersions(text, file);
  if (table.has(environment)) return text;
  const names = [...([...table.values()].at(-1) ?? [])].map(
    ([name, version]) => `  ${written(name)}: ${written(version)}`,
  );
  const end = text.includes('\r\n') ? '\r\n' : '\n';
  const after = text.replace(/[^\n]$/, `$&${end}`) + [`${written(environment)}:`, ...names, ''].join(end);
  if (collecting([], () => parseVersions(after, file))?.has(environment)) return after;
  return refuse(
    'unsupported',
    aboutFile(file),
    `"${environment}" cannot be added to the end of this file.`,
    'Add it by hand.',
  );
}
