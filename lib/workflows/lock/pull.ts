import { existsSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { refuseMissing, start } from '../../io/programs/run';
import type { ChartPlan } from '../../model/cluster/engine-view';
import { isOci } from '../../model/cluster/queries';
import { refuse, type Subject } from '../../model/findings/finding';
import { quotable } from '../../model/secrets/hide';
import type { SecretReference } from '../../model/secrets/secret';
import { decodeText } from '../../model/text/yaml-reader';

/** From where Terraform would read it. */
function passwordOf({ from, location }: SecretReference): string | undefined {
  if (from === 'variable') return process.env[`TF_VAR_${location}`]?.trim();
  const file = location.replace(/^~(?=\/)/, homedir());
  return existsSync(file) ? decodeText(readFileSync(file), { path: '', file }).trim() : undefined;
}

/** Unpacks a chart below `scratch`, and gives its folder. Without a password at hand, Helm's own logins apply. */
export async function pullChart(chart: ChartPlan, scratch: string, subject: Subject): Promise<string> {
  const { repository, name, version, credentials } = chart;
  const [home, target] = [mkdtempSync(join(scratch, 'home-')), mkdtempSync(join(scratch, 'chart-'))];
  const password = credentials && passwordOf(credentials.password);
  const env = {
    HELM_REPOSITORY_CONFIG: join(home, 'repositories.yaml'),
    HELM_REPOSITORY_CACHE: home,
    ...(password !== undefined && { HELM_REGISTRY_CONFIG: join(home, 'registries.json') }),
  };
  const helm = async (args: readonly string[], input?: string): Promise<void> => {
    const { status, stderr } = (await start('helm', args, { env, input, cwd: home })) ?? refuseMissing('helm');
    if (status !== 0) {
      const message = `Helm cannot pull ${name} ${version} from ${repository}:\n${quotable(stderr, password === undefined ? [] : [password])}`;
      refuse('helm-failed', subject, message, 'Check the address, the version and your login.');
    }
  };
  const login = password === undefined ? [] : [`--username=${credentials?.username ?? ''}`, '--password-stdin'];
  if (!isOci(chart)) await helm(['repo', 'add', ...login, '--', 'source', repository], password);
  else if (password !== undefined)
    await helm(['registry', 'login', ...login, '--', new URL(repository).host], password);
  const reference = `${isOci(chart) ? repository : 'source'}/${name}`;
  await helm(['pull', '--untar', `--untardir=${target}`, `--version=${version}`, '--', reference]);
  return (
    readdirSync(target)
      .map((entry) => join(target, entry))
      .find((folder) => existsSync(join(folder, 'Chart.yaml'))) ?? target
  );
}
