// Whether this clone has the Terraform state of a cluster that was deployed.

import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { sync as spawnSync } from 'cross-spawn';
import { parse } from 'shell-quote';
import { STATES_VARIABLE, type StatePlace } from '../../model/cluster/takeover';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import { encryptedName } from '../../model/secrets/ciphertext';
import { parseJson } from '../../model/text/yaml-reader';
import { projectEnvironment } from '../project/app';
import type { Diagnosis } from './diagnosis';
import type { Survey } from './survey';
import { allowing } from './takeover';

const readIfThere = (file: string): string => (existsSync(file) ? readFileSync(file, 'utf8') : '');

/** Only the app of cdktf knows the backend. Empty if the app does not run. */
function askForPlaces(): StatePlace[] {
  const words = parse(textAt(parseJson(readIfThere('cdktf.json')), 'app') ?? '', process.env);
  const [program, ...args] = words.filter((word) => typeof word === 'string');
  if (program === undefined || args.length + 1 < words.length) return [];
  const folder = mkdtempSync(join(tmpdir(), 'keelson-'));
  try {
    const report = join(folder, 'states.json');
    const env = { ...projectEnvironment(), [STATES_VARIABLE]: report, CDKTF_OUTDIR: join(folder, 'out') };
    spawnSync(program, args, { env, stdio: 'ignore' });
    const lines = readIfThere(report).split('\n').filter(Boolean);
    return lines.map((line) => JSON.parse(line) as StatePlace);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The Secrets of a state, as `namespace/name`. Undefined for one that is cut short, or that OpenTofu has encrypted. */
function secretsIn(file: string): string[] | undefined {
  const text = readIfThere(file);
  if (text.trim() === '') return [];
  const state = parseJson(text);
  if (!Array.isArray(at(state, 'resources'))) return undefined;
  return listAt(state, 'resources')
    .filter((resource) => at(resource, 'type') === 'kubernetes_secret_v1')
    .flatMap((resource) => listAt(resource, 'instances'))
    .flatMap((instance) => textAt(instance, 'attributes', 'id') ?? []);
}

export class StateCheck {
  private places?: StatePlace[];

  /** Undefined if there is nothing to say. `isLost` is set if a deploy would start from no state. */
  diagnose(subject: string, { secrets }: Survey, isAllowed: boolean): (Diagnosis & { isLost?: boolean }) | undefined {
    const deployed = secrets.map(({ namespace, name }) => `${namespace}/${name}`);
    if (deployed.length === 0) return undefined;
    const missingFrom = (file: string): string[] | undefined => {
      const held = secretsIn(file);
      return held && deployed.filter((secret) => !held.includes(secret));
    };
    if (missingFrom(`stacks/${subject}.tfstate`)?.length === 0) return undefined;

    const place = (this.places ??= askForPlaces()).find(({ cluster }) => cluster === subject);
    if (place && (place.file === undefined || process.env.TF_WORKSPACE))
      return { state: 'ok', subject, message: 'its state is in a backend, where only a deploy checks it' };
    const file = place?.file && relative('.', place.file);
    const missing = file ? missingFrom(file) : undefined;
    if (!file || !missing) {
      const message = `its state was not checked: ${file ? `${file} cannot be read` : 'the app of cdktf.json gave no stack for it'}`;
      return { state: 'warning', subject, message, fix: `"cdktf diff ${subject}" tells more.` };
    }
    if (missing.length === 0) return undefined;
    if (existsSync(encryptedName(file))) {
      const fix = 'Run "keelson secrets decrypt" before "cdktf deploy". "keelson bootstrap" does that by itself.';
      return { state: 'warning', subject, message: `its state is encrypted, in ${encryptedName(file)}`, fix };
    }
    const isLost = missing.length === deployed.length;
    const recover = `run ${allowing(subject, 'lost-state')}`;
    return {
      state: isLost && isAllowed ? 'warning' : 'failed',
      subject,
      isLost,
      message: `this clone has ${isLost ? 'no' : 'an outdated'} state: ${file} lacks the deployed Secrets ${missing.join(', ')}`,
      fix: `Get ${file} from whoever deployed last. If it is lost, ${isLost ? recover : `move yours away and ${recover}`}.`,
    };
  }
}
