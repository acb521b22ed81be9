// Who can decrypt: changes to the rules, and what follows from them.

import { aboutFile, error, warning } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { readCiphertext, type Recipient } from '../../model/secrets/ciphertext';
import { compareRecipients } from './recipients';
import { parseRules, refuseRules, ruleFor, RULES_FILE, type Rules } from './rules';
import { RulesEditor } from './rules-editor';
import { Secrets } from './secrets';
import { rekey } from './transfer';
import type { Workspace } from './workspace';

export const PEOPLE = 'human';

const FIRST_RULES = `.groups:
  ${PEOPLE}: &${PEOPLE} []
recipients: {}
# path_regex is a glob. The first rule that fits a file wins.
paths:
  - path_regex: secrets/**
    recipients: *${PEOPLE}
`;

/** Writes nothing unless the result is valid and `accept` lets it pass. */
export function changeRules(
  workspace: Workspace,
  listener: Listener,
  change: (editor: RulesEditor, before: Rules) => void,
  accept?: (after: Rules) => void,
): Secrets {
  const present = workspace.readText(RULES_FILE);
  const original = present ?? FIRST_RULES;
  const before = parseRules(original);
  const editor = new RulesEditor(original);
  change(editor, before);
  const text = editor.toString();
  const after = parseRules(text);
  accept?.(after);
  if (text !== original) {
    workspace.write(RULES_FILE, text);
    listener.say(`${present === undefined ? 'created' : 'updated'} ${RULES_FILE}`);
  }
  const secrets = new Secrets(workspace, listener);
  secrets.updateDerivedFiles();
  return secrets;
}

export interface Newcomer {
  readonly name: string;
  readonly recipient: Recipient;
  readonly groups: readonly string[];
  readonly operator: boolean;
  /** Replace the key of a recipient of that name. */
  readonly force: boolean;
}

export function addRecipient(workspace: Workspace, listener: Listener, newcomer: Newcomer): void {
  const { name, recipient, groups, operator, force } = newcomer;
  const { rules } = changeRules(workspace, listener, (editor, before) => {
    const present = before.recipients.filter((other) => other.name === name);
    const same = present.find(({ key }) => key === recipient.key);
    if (present.length > 0 && !same && !force)
      refuseRules(`"${name}" has another key already.`, 'Pass --force to replace it.');
    if (!same || (operator && !same.operator))
      editor.setRecipient(name, recipient, operator || present.some((old) => old.operator));
    for (const group of groups) editor.addToGroup(name, group);
  });
  if (rules.paths.some(({ recipients }) => recipients.some((other) => other.name === name))) return;
  const message = `No rule names "${name}" or one of its groups.`;
  listener.found(warning('no-rule', aboutFile(RULES_FILE), message, 'Add it to the "recipients" of a rule.'));
}

export function removeRecipient(workspace: Workspace, listener: Listener, name: string): void {
  const before = new Secrets(workspace, listener);
  const leaving = before.rules.recipients.filter((recipient) => recipient.name === name);
  if (leaving.length === 0)
    refuseRules(`There is no recipient "${name}".`, 'To finish a removal, run "keelson secrets encrypt".');
  const paths = before.select([]);
  const secrets = changeRules(
    workspace,
    listener,
    (editor) => editor.removeRecipient(name),
    (after) => {
      const orphan = paths.find(
        (path) => ruleFor(after, path)?.recipients.length === 0 && ruleFor(before.rules, path)?.recipients.length,
      );
      if (orphan !== undefined) refuseRules(`"${name}" is the only recipient of ${orphan}.`, 'Add another first.');
      const twin = after.recipients.find(({ key }) => leaving.some((gone) => gone.key === key));
      if (twin) {
        const message = `"${twin.name}" has the same key, which so keeps its access.`;
        listener.found(warning('wrong-recipients', aboutFile(RULES_FILE), message, 'Remove that too.'));
      }
    },
  );
  secrets.each(paths, (path) => rekey(secrets.pair(path), listener));
  secrets.each(secrets.strays(), (file) => {
    const present = readCiphertext(workspace.read(file) ?? Buffer.alloc(0), { path: '', file })?.recipients ?? [];
    if (compareRecipients(leaving, present).missing.length === leaving.length) return;
    const message = `"${name}" can still open it, because no rule covers it.`;
    listener.found(error('no-rule', aboutFile(file), message, 'Add one, and run "keelson secrets encrypt".'));
  });
}
