import { basename, resolve } from 'node:path';
import type { GitHost } from '../../hosts/host';
import { hostProject, ownPackage, packageIn, type PackageJson } from '../../io/programs/installation';
import { providerPackage, TERRAFORM_PACKAGES } from '../../model/cluster/terraform-packages';
import { aboutFile, refuse } from '../../model/findings/finding';
import { isRecord } from '../../model/kubernetes/manifest';
import { toDnsLabel } from '../../model/text/names';
import { portablePath } from '../../model/text/paths';
import { parseJson } from '../../model/text/yaml-reader';
import type { ProjectFolder } from './project-folder';

const FILE = 'package.json';
const SCRIPTS = {
  synth: 'keelson synth',
  test: 'tsc && node --import tsx --test test/*.test.ts',
};
const MANIFEST_SIDE = ['@types/node', 'cdk8s', 'cdk8s-cli', 'constructs', 'tsx', 'typescript'];

const specIn = ({ dependencies, devDependencies }: PackageJson, name: string): string | undefined =>
  dependencies?.[name] ?? devDependencies?.[name];

function readPackage(folder: ProjectFolder): PackageJson {
  const parsed = parseJson(
    folder.read(FILE) ?? JSON.stringify({ name: toDnsLabel(basename(folder.root)), private: true }),
  );
  return isRecord(parsed)
    ? parsed
    : refuse('unreadable-file', aboutFile(FILE), 'It is not a JSON object.', 'Correct it.');
}

/** A path is written as the project sees it. */
function specFrom(base: string, spec: string, project: string): string {
  const isPath = /^(file:|\.{0,2}\/)|^[^:]*\.(tgz|tar\.gz)$/.test(spec);
  return isPath ? `file:${portablePath(project, resolve(base, spec.replace(/^file:/, '')))}` : spec;
}

/** How the project gets Keelson: as it does now, or as the user says, or else as the running copy was installed. */
export function keelsonSpec(folder: ProjectFolder, given: string | undefined): string | undefined {
  const own = specIn(readPackage(folder), 'keelson');
  if (own !== undefined) return own;
  if (given) return specFrom('.', given, folder.root);
  const host = hostProject();
  const spec = host && specIn(packageIn(host), 'keelson');
  return host && spec && specFrom(host, spec, folder.root);
}

/** Adds the scripts and packages that are missing, at the versions that Keelson is tested with. */
export function completePackage(
  folder: ProjectFolder,
  keelson: string,
  terraform: boolean,
  host?: GitHost,
  more: readonly string[] = [],
): void {
  const present = readPackage(folder);
  const stackSide = [
    'cdktf-cli',
    ...TERRAFORM_PACKAGES,
    ...(host?.automation?.by === 'terraform' ? [providerPackage(host.type)] : []),
  ];
  const names = [...MANIFEST_SIDE, ...more, ...(terraform ? stackSide : [])];
  const tested = ownPackage();
  const added = [...names.map((name) => [name, specIn(tested, name)] as const), ['keelson', keelson] as const].filter(
    ([name]) => specIn(present, name) === undefined,
  );
  const devDependencies = Object.fromEntries(
    [...Object.entries(present.devDependencies ?? {}), ...added].sort(([a], [b]) => a.localeCompare(b, 'en')),
  );
  // What "npm init" puts there only fails.
  const own = Object.entries(present.scripts ?? {}).filter(([, script]) => !script.includes('no test specified'));
  const text = folder.read(FILE) ?? '';
  const scripts = { ...Object.fromEntries(own), ...SCRIPTS, ...Object.fromEntries(own) };
  const completed = `${JSON.stringify({ ...present, scripts, devDependencies }, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`;
  folder.extend(FILE, text.includes('\r\n') ? completed.replaceAll('\n', '\r\n') : completed);
}
