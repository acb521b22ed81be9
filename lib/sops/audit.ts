// What is wrong with the secrets as Git holds them. It takes no key and no sops, so any CI job can run it.

import { isEncryptedName, operatorName } from '../model/ciphertext';
import { error, warning, type Finding } from '../model/finding';
import { operatorFormState } from './operator-form';
import { requireCiphertext, type Pair } from './pair';
import { exposureOf } from './plaintext';
import { compareRecipients } from './recipients';
import { RULES_FILE } from './rules';
import type { Secrets } from './secrets';
import { about } from './transfer';

const ENCRYPT = 'Run "keelson secrets encrypt".';

/** Looks at the index, which is what a commit would hold, whatever the files hold by now. */
export function auditIndex(secrets: Secrets): void {
  const { workspace, listener } = secrets;
  const { git } = workspace;
  if (!git) return;
  const tracked = [...new Set(git.paths(['ls-files', '-z']))].filter(
    (file) => secrets.covers(file) && !workspace.isForeign(file),
  );
  for (const file of tracked.filter((name) => !isEncryptedName(name))) {
    const fix = 'Take it out with "git rm --cached". If it was ever pushed, change the secret itself.';
    listener.found(error('tracked-plaintext', about(file), 'Git tracks this plaintext.', fix));
  }
  const differing = new Set(git.paths(['diff', '--name-only', '--relative', '--diff-filter=u', '-z']));
  secrets.each(
    tracked.filter((file) => isEncryptedName(file) && differing.has(file)),
    (file) => {
      const staged = git.attempt(['show', `:./${file}`]);
      const exposure = staged.ok && exposureOf(requireCiphertext(file, Buffer.from(staged.output)));
      if (exposure)
        listener.found(
          error('not-encrypted', about(file), `In Git's index: ${exposure}`, `${ENCRYPT} Then add it again.`),
        );
    },
  );
}

export function auditCiphertext(pair: Pair): Finding[] {
  const { ciphertext, cipherPath, plainPath, rule, workspace } = pair;
  const findings: Finding[] = [];
  if (operatorFormState(pair) !== 'in step') {
    findings.push(
      error('stale-operator-form', about(operatorName(plainPath)), `It is out of step with ${cipherPath}.`, ENCRYPT),
    );
  }
  if (!ciphertext) return findings;
  const exposure = exposureOf(ciphertext);
  if (exposure) findings.push(error('not-encrypted', about(cipherPath), exposure, ENCRYPT));
  const { missing, extra } = compareRecipients(rule.recipients, ciphertext.recipients);
  if (extra.length > 0) {
    const message = `It can be opened by ${extra.map(({ key }) => key).join(', ')}, which its rule does not name.`;
    findings.push(error('wrong-recipients', about(cipherPath), message, ENCRYPT));
  } else if (missing.length > 0) {
    // Only a warning: a newcomer must be able to commit their key, and cannot encrypt to it.
    const names = rule.recipients.filter((recipient) => missing.includes(recipient)).map(({ name }) => name);
    findings.push(
      warning('wrong-recipients', about(cipherPath), `It is not yet encrypted to ${names.join(', ')}.`, ENCRYPT),
    );
  }
  return [
    ...findings,
    ...(workspace.git?.attempt(['check-ignore', '--quiet', '--', `./${cipherPath}`]).ok
      ? [ignoredCiphertext(cipherPath)]
      : []),
  ];
}

export function ignoredCiphertext(file: string): Finding {
  return warning(
    'ignored-ciphertext',
    about(file),
    'Git ignores it, so it would not be committed.',
    '"git check-ignore -v" on it names the line to change.',
  );
}

export function auditStrays(secrets: Secrets): void {
  for (const file of secrets.strays()) {
    secrets.listener.found(
      warning(
        'no-rule',
        about(file),
        `No rule of ${RULES_FILE} covers it, so its recipients are not kept right.`,
        'Add one under "paths".',
      ),
    );
  }
}
