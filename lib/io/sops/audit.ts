// What is wrong with the secrets as Git holds them. It takes no key and no sops, so any CI job can run it.

import { aboutFile, error, warning, type Finding } from '../../model/findings/finding';
import { encryptedName, isEncryptedName, operatorName, type Ciphertext } from '../../model/secrets/ciphertext';
import { Memory } from './memory';
import { operatorFormState } from './operator-form';
import { requireCiphertext, type Pair } from './pair';
import { exposureOf } from './plaintext';
import { compareRecipients } from './recipients';
import { parseRules, plainPathOf, ruleFor, RULES_FILE, type PathRule } from './rules';
import type { Secrets } from './secrets';

const ENCRYPT = 'Run "keelson secrets encrypt".';

/** Looks at the index, which is what a commit would hold, whatever the files hold by now. */
export function auditIndex(secrets: Secrets): void {
  const { workspace, listener } = secrets;
  const { git } = workspace;
  if (!git) {
    const message = 'This is no Git repository, so nothing says what is tracked.';
    return listener.found(warning('no-repository', aboutFile(), message, 'Check in a clone.'));
  }
  const all = new Set(git.paths(['ls-files', '-z']));
  // A rule may have been narrowed since the file was decrypted.
  const wasDecrypted = (file: string): boolean => all.has(encryptedName(file)) && new Memory(workspace, file).exists;
  const tracked = [...all].filter((file) => (secrets.covers(file) || wasDecrypted(file)) && !workspace.isForeign(file));
  for (const file of tracked.filter((name) => !isEncryptedName(name))) {
    const fix = 'Take it out with "git rm --cached". If it was ever pushed, change the secret itself.';
    listener.found(error('tracked-plaintext', aboutFile(file), 'Git tracks this plaintext.', fix));
  }
  const differing = new Set(git.paths(['diff', '--name-only', '--relative', '--diff-filter=u', '-z']));
  secrets.each(
    tracked.filter((file) => isEncryptedName(file) && differing.has(file)),
    (file) => {
      const staged = git.attempt(['show', `:./${file}`]);
      if (!staged.ok) return;
      const stagedRules = git.attempt(['show', `:./${RULES_FILE}`]);
      const rule = ruleFor(stagedRules.ok ? parseRules(stagedRules.output) : secrets.rules, plainPathOf(file));
      for (const finding of rule ? auditContent(file, requireCiphertext(file, Buffer.from(staged.output)), rule) : []) {
        listener.found({
          ...finding,
          message: `In Git's index: ${finding.message}`,
          fix: `${finding.fix} Then add it again.`,
        });
      }
    },
  );
}

function auditContent(file: string, ciphertext: Ciphertext, rule: PathRule): Finding[] {
  const exposure = exposureOf(ciphertext);
  if (exposure) {
    const fix = 'Restore it from Git, and make the change with "keelson secrets edit".';
    return [error('not-encrypted', aboutFile(file), exposure, fix)];
  }
  const { missing, extra } = compareRecipients(rule.recipients, ciphertext.recipients);
  if (extra.length > 0) {
    const message = `It can be opened by ${extra.map(({ key }) => key).join(', ')}, which its rule does not name.`;
    return [error('wrong-recipients', aboutFile(file), message, ENCRYPT)];
  }
  // Only a warning: a newcomer must be able to commit their key, and cannot encrypt to it.
  const names = rule.recipients.filter((recipient) => missing.includes(recipient)).map(({ name }) => name);
  return names.length > 0
    ? [warning('wrong-recipients', aboutFile(file), `It is not yet encrypted to ${names.join(', ')}.`, ENCRYPT)]
    : [];
}

export function auditCiphertext(pair: Pair): Finding[] {
  const { ciphertext, cipherPath, plainPath, rule, workspace } = pair;
  const findings = ciphertext ? auditContent(cipherPath, ciphertext, rule) : [];
  if (operatorFormState(pair) !== 'in step') {
    const message = `This file does not match ${cipherPath}.`;
    findings.push(error('stale-operator-form', aboutFile(operatorName(plainPath)), message, ENCRYPT));
  }
  if (ciphertext && workspace.git?.attempt(['check-ignore', '--quiet', '--', `./${cipherPath}`]).ok) {
    const fix = '"git check-ignore -v" on it names the line to change.';
    findings.push(
      warning('ignored-ciphertext', aboutFile(cipherPath), 'Git ignores it, so it would not be committed.', fix),
    );
  }
  return findings;
}

export function auditStrays(secrets: Secrets): void {
  for (const file of secrets.strays()) {
    const message = `No rule of ${RULES_FILE} covers it, so its recipients are not kept right.`;
    secrets.listener.found(warning('no-rule', aboutFile(file), message, 'Add one under "paths".'));
  }
}
