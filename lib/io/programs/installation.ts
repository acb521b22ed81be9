// Where this copy of Keelson is installed.

import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, posix, sep } from 'node:path';
import type Picomatch from 'picomatch';
import { LIBRARY } from '../../library';
import { portablePath } from '../../model/text/paths';
import { decodeText } from '../../model/text/yaml-reader';

export interface PackageJson {
  readonly version?: string;
  readonly workspaces?: readonly string[] | { readonly packages?: readonly string[] };
  readonly scripts?: Readonly<Record<string, string>>;
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly devDependencies?: Readonly<Record<string, string>>;
}

const packageAround = (folder: string): string =>
  existsSync(join(folder, 'package.json')) || folder === dirname(folder) ? folder : packageAround(dirname(folder));

export function packagedFile(name: string): string {
  return readFileSync(join(packageAround(__dirname), name), 'utf8');
}

/** Empty if the folder has none. */
export function packageIn(folder: string): PackageJson {
  const file = join(folder, 'package.json');
  return existsSync(file) ? (JSON.parse(decodeText(readFileSync(file), { path: '', file })) as PackageJson) : {};
}

export function ownPackage(): PackageJson {
  return packageIn(packageAround(__dirname));
}

/** The project whose node_modules holds this copy. Undefined in a checkout. */
export function hostProject(): string | undefined {
  const index = __dirname.indexOf(`${sep}node_modules${sep}`);
  return index < 0 ? undefined : __dirname.slice(0, index);
}

/** npm installs the packages of all workspaces at the top. */
export function isWorkspaceOf(project: string, folder: string): boolean {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Every verb loads this file, and few come here.
  const picomatch = require('picomatch') as typeof Picomatch;
  const { workspaces = [] } = packageIn(project);
  const globs = 'length' in workspaces ? workspaces : (workspaces.packages ?? []);
  return globs.some(
    (glob) => !glob.startsWith('!') && picomatch.isMatch(portablePath(project, folder), posix.join(glob, '.')),
  );
}

/** It changes with any byte of the built code. Undefined in the source. */
export function buildDigest(): string | undefined {
  const file = join(LIBRARY, 'digest.txt');
  return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
}
