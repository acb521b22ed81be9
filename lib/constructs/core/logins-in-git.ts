// Logins to repositories that are Secrets of the user's, which Git delivers.

import type { LoginFormat } from '../../model/cluster/driver';
import { objectsOf } from '../../model/cluster/queries';
import type { ReleaseSpec, UnitSpec } from '../../model/cluster/spec';
import { gather } from '../../model/collections';
import { error, type Finding } from '../../model/findings/finding';
import type { RepoPlan } from '../../model/git/repo';
import { Ref, refKey } from '../../model/kubernetes/ref';
import { secretEntries } from '../../model/secrets/ciphertext';
import type { SecretPlace } from '../../model/secrets/secret';
import { isSecretObject, quoted } from '../../model/secrets/secret-data';
import { objectProvides } from '../../pipeline/order/provides';
import type { Engine } from './engine';

interface Use {
  readonly secret: SecretPlace;
  readonly type: 'ssh' | 'https' | 'chart';
  readonly release?: ReleaseSpec;
}

function usesIn({ remote, releases }: UnitSpec): Use[] {
  const ofRepo = (repo: RepoPlan | undefined, release?: ReleaseSpec): Use[] =>
    repo?.loginSecret ? [{ secret: repo.loginSecret, type: repo.protocol === 'ssh' ? 'ssh' : 'https', release }] : [];
  return [
    ...ofRepo(remote?.repo),
    ...gather(releases, (release): Use[] => {
      const { loginSecret, git } = release.chart;
      return loginSecret ? [{ secret: loginSecret, type: 'chart', release }] : ofRepo(git?.repo, release);
    }),
  ];
}

const refOfUse = ({ secret }: Use): Ref => Ref.object('', 'Secret', secret.namespace, secret.name);

export function withLoginNeeds(unit: UnitSpec): UnitSpec {
  const uses = usesIn(unit);
  return uses.length > 0 ? { ...unit, needs: [...unit.needs, ...uses.map(refOfUse)] } : unit;
}

/** The keys of an encrypted Secret are readable. Those of a Secret that an operator fetches are not known. */
function lacks(use: Use, format: LoginFormat, units: readonly UnitSpec[]): string[] {
  const manifest = objectsOf({ units })
    .map((object) => object.manifest)
    .find((one) => isSecretObject(one) && objectProvides(one).some((ref) => refKey(ref) === refKey(refOfUse(use))));
  if (!manifest) return [];
  const present = secretEntries(manifest).map(([, key]) => key);
  const keys = (use.type === 'ssh' ? Object.keys(format.ssh) : format[use.type]).filter(
    (key) => !present.includes(key),
  );
  const labels = Object.entries(format.labels ?? {}).filter(([key]) => !JSON.stringify(manifest).includes(key));
  return [
    ...(keys.length > 0 ? [`the keys ${quoted(keys)}`] : []),
    ...labels.map((label) => `the label "${label.join(': ')}"`),
  ];
}

function reviewUse(use: Use, unit: UnitSpec, units: readonly UnitSpec[], engine: Engine): Finding[] {
  const [{ secret, release }, { loginFormat, title = 'This engine' }] = [use, engine._driver];
  const [subject, login] = [release ?? unit, `the login in Secret "${secret.name}"`];
  const byDeploy = 'Give the login as a SecretValue, which a deploy installs.';
  if (!loginFormat) return [error('unsupported', subject, `${title} cannot take ${login}.`, byDeploy)];
  if (release?.beforeEngine || unit.name === engine.name)
    return [error('bootstrap-need', subject, `This is installed before Git can deliver ${login}.`, byDeploy)];
  const namespace = engine._loginNamespace?.(unit, release) ?? engine.namespace ?? '';
  if (secret.namespace !== namespace) {
    const message = `${title} looks for ${login} in the namespace "${namespace}".`;
    return [error('wrong-namespace', subject, message, 'Put the Secret into a unit with that namespace.')];
  }
  return lacks(use, loginFormat, units).map((what) =>
    error(
      'missing-key',
      subject,
      `${title} cannot use ${login}, which lacks ${what}.`,
      'Add that with "keelson secrets edit".',
    ),
  );
}

export function reviewLogins(units: readonly UnitSpec[], engine: Engine): Finding[] {
  return gather(units, (unit) => gather(usesIn(unit), (use) => reviewUse(use, unit, units, engine)));
}
