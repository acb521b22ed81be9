// Who can decrypt: changes to the rules, and what follows from them.

import { readCiphertext, type Recipient } from '../model/ciphertext';
import { aboutFile, error, refuse, warning } from '../model/finding';
import { run } from '../programs/run';
import { compareRecipients } from './recipients';
import { parseRules, refuseRules, ruleFor, RULES_FILE, type Rules } from './rules';
import { RulesEditor } from './rules-editor';
import { Secrets } from './secrets';
import { encryptPair, refuseUnlessIgnored, rekey, type Listener } from './transfer';
import { PRIVATE, type Workspace } from './workspace';

export const PEOPLE = 'human';
const KEYS = 'keys/*.agekey';

const FIRST_RULES = `.groups:
  ${PEOPLE}: &${PEOPLE} []
recipients: {}
# path_regex is a glob. The first rule that fits a file wins.
paths:
  - path_regex: secrets/**
    recipients: *${PEOPLE}
`;

/** Writes nothing unless the result is valid and `accept` lets it pass. */
function changeRules(
  workspace: Workspace,
  listener: Listener,
  change: (editor: RulesEditor, before: Rules) => void,
  accept?: (after: Rules) => void,
): Secrets {
  const original = workspace.readText(RULES_FILE) ?? FIRST_RULES;
  const before = parseRules(original);
  const editor = new RulesEditor(original);
  change(editor, before);
  const text = editor.toString();
  const after = parseRules(text);
  accept?.(after);
  if (text !== original) {
    workspace.write(RULES_FILE, text);
    listener.done('updated', RULES_FILE);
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

export function addRecipient(
  workspace: Workspace,
  listener: Listener,
  { name, recipient, groups, operator, force }: Newcomer,
): void {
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
  listener.found(
    warning(
      'no-rule',
      aboutFile(RULES_FILE),
      `No rule names "${name}" or one of its groups.`,
      'Add it to the "recipients" of a rule.',
    ),
  );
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
      if (twin)
        listener.found(
          warning(
            'wrong-recipients',
            aboutFile(RULES_FILE),
            `"${twin.name}" has the same key, which so keeps its access.`,
            'Remove that too.',
          ),
        );
    },
  );
  secrets.each(paths, (path) => rekey(secrets.pair(path), listener));
  secrets.each(secrets.strays(), (file) => {
    const present = readCiphertext(workspace.read(file) ?? Buffer.alloc(0), { path: '', file })?.recipients ?? [];
    if (compareRecipients(leaving, present).missing.length === leaving.length) return;
    listener.found(
      error(
        'no-rule',
        aboutFile(file),
        `"${name}" can still open it, because no rule covers it.`,
        'Add one, and run "keelson secrets encrypt".',
      ),
    );
  });
}

function ageKeygen(args: readonly string[], input?: Buffer): Buffer {
  const { status, stdout } = run('age-keygen', args, { input });
  return status === 0
    ? stdout
    : refuse('sops-failed', aboutFile(), 'age-keygen failed.', 'Check that the file holds an age key.');
}

/** Makes a cluster's age key, keeps it encrypted to the people, and gives the cluster a folder of secrets. Safe to repeat. */
export function addCluster(
  workspace: Workspace,
  listener: Listener,
  name: string,
  operator: boolean,
): { recipient: string; keyFile: string } {
  const keyFile = KEYS.replace('*', name);
  const present = parseRules(workspace.readText(RULES_FILE) ?? '').recipients.find((other) => other.name === name);
  const secrets = changeRules(
    workspace,
    listener,
    (editor, before) => !ruleFor(before, keyFile) && editor.addRule(KEYS, PEOPLE),
    (after) =>
      !ruleFor(after, keyFile)?.recipients.length &&
      refuseRules("Nobody could open the cluster's key.", 'Add yourself first, with "keelson secrets add-recipient".'),
  );
  const pair = secrets.pair(keyFile);
  if (!present && !pair.plainBytes && !pair.ciphertext) {
    refuseUnlessIgnored(pair);
    workspace.replace(keyFile, undefined, ageKeygen([]), PRIVATE);
  }
  encryptPair(secrets.pair(keyFile), false, listener);
  const recipient =
    present?.key ??
    ageKeygen(['-y'], workspace.read(keyFile) ?? pair.decrypted())
      .toString()
      .trim();
  changeRules(workspace, listener, (editor, before) => {
    if (!present || (operator && !present.operator))
      editor.setRecipient(name, { type: 'age', key: recipient }, operator);
    if (!before.paths.some((rule) => rule.recipients.some((other) => other.name === name)))
      editor.addRule(`secrets/${name}/**`, PEOPLE, name);
  });
  return { recipient, keyFile };
}
