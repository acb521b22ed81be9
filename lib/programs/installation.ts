// Where this copy of Keelson is installed.

import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

export interface PackageJson {
  readonly scripts?: Readonly<Record<string, string>>;
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly devDependencies?: Readonly<Record<string, string>>;
}

const packageAround = (folder: string): string =>
  existsSync(join(folder, 'package.json')) || folder === dirname(folder) ? folder : packageAround(dirname(folder));

export function packagedFile(name: string): string {
  return readFileSync(join(packageAround(__dirname), name), 'utf8');
}

export function ownPackage(): PackageJson {
  return JSON.parse(packagedFile('package.json')) as PackageJson;
}

/** The project whose node_modules holds this copy. Undefined in a checkout. */
export function hostProject(): string | undefined {
  const index = __dirname.indexOf(`${sep}node_modules${sep}`);
  return index < 0 ? undefined : __dirname.slice(0, index);
}
