import { resolve } from 'node:path';
import { aboutFile, KeelsonError, refuse, warning } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { isEncryptedName } from '../../model/secrets/ciphertext';
import { isWithin, portablePath } from '../../model/text/paths';
import { CONFIG_MARKER, SOPS_CONFIG, sopsConfig, withIgnoreBlock } from './derived-files';
import { Pair } from './pair';
import { covers, parseRules, plainPathOf, refuseRules, ruleFor, RULES_FILE, type Rules } from './rules';
import type { Workspace } from './workspace';

const SETTINGS = [RULES_FILE, SOPS_CONFIG];

/** The secrets that one rules file covers. */
export class Secrets {
  readonly rules: Rules;

  constructor(
    readonly workspace: Workspace,
    readonly listener: Listener,
  ) {
    const text = workspace.readText(RULES_FILE);
    this.rules =
      text === undefined
        ? refuseRules(`There is no ${RULES_FILE} here or above.`, 'Start one with "keelson secrets add-recipient".')
        : parseRules(text);
  }

  covers(file: string): boolean {
    return covers(this.rules, file);
  }

  /** The plaintext paths of the named files and folders, or of all. A name may be either half of a pair. */
  select(names: readonly string[]): string[] {
    const covered = this.workspace.files().filter((file) => this.covers(file));
    const all = [...new Set(covered.map(plainPathOf))].sort();
    if (names.length === 0) return all;
    const chosen = names.flatMap((name) => {
      const path = this.pathOf(name);
      const found = all.filter((file) => isWithin(path, file));
      if (found.length > 0) return found;
      if (this.covers(path))
        refuse('unreadable-file', { origin: { path: '', file: path } }, 'There is no such secret.', 'Check the path.');
      return this.refuseUncovered(path);
    });
    return [...new Set(chosen)];
  }

  pathOf(name: string): string {
    return plainPathOf(portablePath(this.workspace.root, resolve(name)));
  }

  private refuseUncovered(file: string): never {
    const message = `No rule of ${RULES_FILE} covers it.`;
    return refuse('no-rule', { origin: { path: '', file } }, message, 'Add one under "paths".');
  }

  pair(plainPath: string): Pair {
    if (/\.operator\.ya?ml$/.test(plainPath)) {
      const message = "Its ciphertext would have the name of the operator's form of another file.";
      refuse('invalid-plaintext', aboutFile(plainPath), message, 'Rename it.');
    }
    const rule = plainPath.startsWith('../') ? undefined : ruleFor(this.rules, plainPath);
    return new Pair(this.workspace, plainPath, rule ?? this.refuseUncovered(plainPath));
  }

  /** A file that is refused is reported, and holds up no other. */
  each(paths: readonly string[], action: (path: string) => void): void {
    for (const path of paths) {
      try {
        action(path);
      } catch (thrown) {
        if (!(thrown instanceof KeelsonError) || thrown.findings[0]?.code === 'missing-program') throw thrown;
        for (const finding of thrown.findings) this.listener.found(finding);
      }
    }
  }

  /** Files named as ciphertexts that no rule covers, so that no command keeps their recipients right. */
  strays(): string[] {
    return this.workspace
      .files()
      .filter((file) => isEncryptedName(file) && !this.covers(file) && this.workspace.read(file)?.includes('ENC['));
  }

  /** The derived files that are out of step, each with the text that it should have. */
  staleDerivedFiles(): [file: string, text: string][] {
    const [config, gitignore = ''] = [SOPS_CONFIG, '.gitignore'].map((file) => this.workspace.readText(file));
    const isOurs = config?.includes(CONFIG_MARKER) ?? true;
    if (!isOurs) {
      const subject = { origin: { path: '', file: SOPS_CONFIG } };
      const message = `Keelson did not write it, and leaves it alone. Plain sops may not follow ${RULES_FILE}.`;
      const finding = warning('foreign-file', subject, message, `Move its rules into ${RULES_FILE}, and delete it.`);
      this.listener.found(finding);
    }
    const exposed = SETTINGS.filter((file) => ruleFor(this.rules, file));
    const wanted: [string, string | undefined, string][] = [
      [SOPS_CONFIG, config?.replaceAll('\r\n', '\n'), sopsConfig(this.rules)],
      ['.gitignore', gitignore, withIgnoreBlock(gitignore, this.rules, exposed)],
    ];
    return wanted
      .slice(isOurs ? 0 : 1)
      .flatMap(([file, present, text]) => (present === text ? [] : [[file, text] as [string, string]]));
  }

  updateDerivedFiles(): void {
    for (const [file, text] of this.staleDerivedFiles()) {
      this.workspace.write(file, text);
      this.listener.say(`wrote ${file}`);
    }
  }
}
