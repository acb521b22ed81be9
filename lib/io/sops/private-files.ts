// The files that stay on one machine: those that Git ignores, and those that sops.yaml calls plaintexts.

import { existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { collecting } from '../../model/findings/finding';
import { encryptedName, isEncryptedName, readCiphertext } from '../../model/secrets/ciphertext';
import { portablePath } from '../../model/text/paths';
import { decodeText } from '../../model/text/yaml-reader';
import { IgnoredFiles, repositoryAround } from '../git/git-ignored';
import { covers, parseRules, RULES_FILE, type Rules } from './rules';

/** Why a file stays out of the tree. */
export interface Privacy {
  /** Continues "because". */
  readonly cause: string;
  readonly fix: string;
  readonly isIgnored: boolean;
  /** Its ciphertext is beside it, so nobody will miss it. */
  readonly isEncrypted: boolean;
}

interface RulesFile {
  readonly root: string;
  readonly rules: Rules;
}

/** What a package ships is code, which the package manager's lock file pins. */
const isPackaged = (path: string): boolean => path.split(sep).includes('node_modules');

const COMMIT_IT = 'If the file contains a secret, encrypt it and use the ciphertext. If not, commit it';

/** It asks Git and reads the rules once, so make a new one for each synth. */
export class PrivateFiles {
  private readonly ignored = new IgnoredFiles();
  private readonly rules = new Map<string, RulesFile | undefined>();

  /** The nearest rules file, inside the repository. */
  private rulesAround(folder: string): RulesFile | undefined {
    if (this.rules.has(folder)) return this.rules.get(folder);
    const file = join(folder, RULES_FILE);
    const isTop = folder === dirname(folder) || existsSync(join(folder, '.git'));
    const text = existsSync(file) ? decodeText(readFileSync(file), { path: '', file }) : '';
    // A manifest may have the same name.
    const isRules = /^["']?paths\b/m.test(text);
    const above = (): RulesFile | undefined => (isTop ? undefined : this.rulesAround(dirname(folder)));
    const found = isRules ? { root: folder, rules: parseRules(text) } : above();
    return this.rules.set(folder, found).get(folder);
  }

  private isPlaintext(file: string): boolean {
    const found = this.rulesAround(dirname(file));
    if (!found || isEncryptedName(file) || !covers(found.rules, portablePath(found.root, file))) return false;
    const stats = lstatSync(file, { throwIfNoEntry: false });
    // A ciphertext that plain sops made may have any name.
    const isCiphertext = (): unknown => collecting([], () => readCiphertext(readFileSync(file), { path: '', file }));
    return stats?.isFile() ? !isCiphertext() : stats?.isDirectory() !== true;
  }

  /** The private ones among some entries of a folder. A link is judged by its own name. */
  among(folder: string, names: readonly string[]): Map<string, Privacy> {
    const real = realpathSync.native(folder);
    const found = new Map<string, Privacy>();
    if (isPackaged(real)) return found;
    const patterns = this.ignored.among(real, names);
    for (const name of names) {
      const [file, pattern] = [join(real, name), patterns.get(name)];
      const isPlaintext = this.isPlaintext(file);
      if (!isPlaintext && pattern === undefined) continue;
      const isEncrypted = existsSync(encryptedName(file));
      if (isPlaintext) {
        const use = `se ${encryptedName(name)} instead, such as with SopsSecret. If it is no secret, narrow its rule.`;
        const fix = isEncrypted ? `U${use}` : `Run "keelson secrets encrypt", and u${use}`;
        found.set(name, {
          cause: `${RULES_FILE} calls it a plaintext`,
          fix,
          isIgnored: pattern !== undefined,
          isEncrypted,
        });
      } else {
        found.set(name, {
          cause: `Git ignores it (${pattern ?? ''})`,
          fix: `${COMMIT_IT} with "git add --force".`,
          isIgnored: true,
          isEncrypted,
        });
      }
    }
    return found;
  }

  /** For a file or folder that exists. A link is as private as what it leads to. */
  of(path: string): Privacy | undefined {
    const own = (file: string): Privacy | undefined => this.among(dirname(file), [basename(file)]).get(basename(file));
    const [given, real] = [resolve(path), realpathSync.native(path)];
    if (isPackaged(given)) return undefined;
    const [home, top] = [repositoryAround(dirname(given)), repositoryAround(real)];
    // Another repository answers for itself.
    if (top === real) return undefined;
    const place = join(realpathSync.native(dirname(given)), basename(given));
    const [named, target] = [own(place), real === place ? undefined : own(real)];
    if (named) return named;
    if (target) return { ...target, cause: `it is a link to ${portablePath('.', real)}, and ${target.cause}` };
    if (home === undefined || top !== undefined || isPackaged(real)) return undefined;
    const cause = 'a link leads out of the repository to it';
    return { cause, fix: `${COMMIT_IT} in place of the link.`, isIgnored: false, isEncrypted: false };
  }
}
