import { posix } from 'node:path';
import { isProblem, refuse } from '../../model/findings/finding';
import { at, isRecord, textAt } from '../../model/kubernetes/manifest';
import { plainName, RECIPIENT_TYPES, type Recipient } from '../../model/secrets/ciphertext';
import { readYaml } from '../../model/text/yaml-reader';
import { alternativesOf, regexOf } from './globs';
import { parseRecipient } from './recipients';

export const RULES_FILE = 'sops.yaml';
const RULE_KEYS = ['path_regex', 'recipients', 'encrypted_regex'];
const NEVER_SECRET =
  /(^|\/)(\.?sops\.yaml|\.git(ignore|attributes|keep)|\.DS_Store|\..*\.sw.|.*~|\..*\.lock\.info|\.decrypted~.*|.*\.enc\.\w+\.\w+)$/;
const origin = { path: '', file: RULES_FILE };

export interface NamedRecipient extends Recipient {
  readonly name: string;
  /** It is a cluster that decrypts with the sops-secrets-operator. */
  readonly operator: boolean;
}

export interface PathRule {
  readonly glob: string;
  /** Relative to the rules file, without braces. */
  readonly alternatives: readonly string[];
  readonly pattern: RegExp;
  readonly recipients: readonly NamedRecipient[];
  readonly encryptedRegex?: string;
}

export interface Rules {
  readonly recipients: readonly NamedRecipient[];
  readonly paths: readonly PathRule[];
}

export function refuseRules(message: string, fix: string): never {
  return refuse('invalid-rules', { origin }, message, fix);
}

function readRecipient(name: string, entry: unknown): NamedRecipient[] {
  const { operator = false, ...keys } = isRecord(entry) ? entry : { age: entry };
  const recipients = Object.entries(keys).flatMap(([field, value]) => {
    const type = RECIPIENT_TYPES.find((known) => known === field);
    if (!type) refuseRules(`The recipient "${name}" has an unknown type of key.`, `Use ${RECIPIENT_TYPES.join(', ')}.`);
    return [value].flat().map((key) => {
      const parsed = parseRecipient(typeof key === 'string' ? key : '', type);
      if (isProblem(parsed)) refuseRules(`The key of "${name}": ${parsed.cause}`, parsed.fix);
      return { ...parsed, name, operator: operator === true };
    });
  });
  return recipients.length > 0
    ? recipients
    : refuseRules(`The recipient "${name}" has no key.`, 'Give it one, or remove it.');
}

function readRule(entry: unknown, number: number, base: string, known: readonly NamedRecipient[]): PathRule {
  const glob = textAt(entry, 'path_regex');
  const stray = Object.keys(isRecord(entry) ? entry : {}).find((key) => !RULE_KEYS.includes(key));
  if (!glob || stray !== undefined) {
    const message = `Rule ${number} has ${glob ? `the unknown key "${stray ?? ''}"` : 'no path_regex'}.`;
    refuseRules(message, `A rule takes ${RULE_KEYS.join(', ')}.`);
  }
  if (/^\^|\$$|\\|\(.*\|.*\)|(^|\/)\.\*[./]/.test(glob)) {
    const message = `"${glob}" looks like a regular expression, but path_regex is a glob.`;
    refuseRules(message, 'Write it like "secrets/**/*.{yaml,env}".');
  }
  const alternatives = alternativesOf(glob).map((one) => posix.join('.', base, one.replace(/\/$/, '/**')));
  if (alternatives.some((one) => one.startsWith('../'))) {
    refuseRules(`"${glob}" leads out of this folder.`, `Put ${RULES_FILE} above all the secrets.`);
  }
  const names = [at(entry, 'recipients')].flat(Infinity).filter((name) => name != null);
  const recipients = [...new Set(names)].flatMap((name) => {
    const found = known.filter((recipient) => recipient.name === (typeof name === 'number' ? String(name) : name));
    if (found.length > 0) return found;
    const shown = typeof name === 'string' && name.length < 40 ? ` "${name}"` : '';
    const message = `The rule for "${glob}" names an unknown recipient${shown}.`;
    return refuseRules(message, 'List it by name under "recipients".');
  });
  try {
    return {
      glob,
      alternatives,
      pattern: new RegExp(regexOf(alternatives)),
      recipients,
      encryptedRegex: textAt(entry, 'encrypted_regex'),
    };
  } catch {
    return refuseRules(`"${glob}" is not a glob.`, 'Close each bracket.');
  }
}

export function parseRules(text: string): Rules {
  const [document, second] = readYaml(text, (line) => ({ ...origin, line }));
  const value = document?.value ?? {};
  if (second || !isRecord(value)) refuseRules('It must be one YAML map.', 'Give it "recipients" and "paths".');
  if ('creation_rules' in value) {
    const message = '"creation_rules" belongs to .sops.yaml, which Keelson writes from this file.';
    refuseRules(message, 'Give it "recipients" and "paths".');
  }
  const [named, paths] = [value.recipients ?? {}, value.paths ?? []];
  if (!isRecord(named)) refuseRules('"recipients" must be a map from name to key.', 'Write "alice: age1…".');
  if (!Array.isArray(paths)) refuseRules('"paths" must be a list.', 'Start each rule with "- path_regex:".');
  const recipients = Object.entries(named).flatMap(([name, entry]) => readRecipient(name, entry));
  const base = textAt(value, 'base_path') ?? '';
  return { recipients, paths: paths.map((entry, index) => readRule(entry, index + 1, base, recipients)) };
}

/** The first rule that fits a plaintext's path. */
export function ruleFor({ paths }: Rules, plainPath: string): PathRule | undefined {
  return paths.find(({ pattern }) => pattern.test(plainPath));
}

/** The plaintext that a file is, or belongs to. */
export function plainPathOf(file: string): string {
  return plainName(file.replace(/\.operator(\.enc\.ya?ml)$/, '$1'));
}

/** Whether a file is either half of a secret. */
export function covers(rules: Rules, file: string): boolean {
  return !NEVER_SECRET.test(file) && ruleFor(rules, plainPathOf(file)) !== undefined;
}
