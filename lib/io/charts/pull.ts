// Fetches charts from Helm repositories, OCI registries and Git.

import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { localChartPlan } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import type { ChartPlan, RemotePlan } from '../../model/cluster/engine-view';
import { isOci } from '../../model/cluster/queries';
import { collecting, refuse, type Subject } from '../../model/findings/finding';
import { isRecord, listAt, textAt } from '../../model/kubernetes/manifest';
import { quotable } from '../../model/secrets/hide';
import type { SecretReference } from '../../model/secrets/secret';
import { readGoYaml } from '../../model/text/yaml-go';
import { atRevision } from '../git/fetch-revision';
import { refuseMissing, start, type RunOptions } from '../programs/run';
import { readSecret } from '../secret-values';
import { unpack } from './package';

const RETRY_SECONDS = [1, 3, 8];
/** The server is there, and may well answer next time. */
const PASSING =
  /\b(408|429|50[0234]) [A-Z]|(status|code):? (408|429|50[0234])\b|toomanyrequests|connection reset|unexpected EOF|: EOF|timeout/;

/** From where Terraform would read it. */
export function passwordOf(reference: SecretReference): string | undefined {
  return readSecret(reference, 'line')?.toString().trim();
}

export interface Pulled {
  readonly files: ChartFiles;
  /** Of the package, or the commit. */
  readonly digest: string;
}

function pullFromGit({ repo, url, path, revision }: RemotePlan, subject: Subject): Pulled {
  return atRevision(repo?.pushUrl ?? url, revision, (git) => {
    const tree = `FETCH_HEAD:${path === '.' ? '' : path}`;
    const files = unpack(git.bytes(['archive', '--format=tar', '--prefix=chart/', tree]), subject);
    if (!files.has('Chart.yaml'))
      refuse('helm-failed', subject, `${path} of ${url} has no Chart.yaml.`, 'Correct "path".');
    return { files, digest: git.run(['rev-parse', 'FETCH_HEAD^{commit}']).trim() };
  });
}

export class Puller {
  private readonly scratch = mkdtempSync(join(tmpdir(), 'keelson-pull-'));
  private readonly limit = pLimit(6);
  /** Each repository's index is fetched once. */
  private readonly sessions = new Map<string, Promise<RunOptions & { flags: string[] }>>();

  constructor(private readonly progress: (line: string) => void) {}

  close(): void {
    rmSync(this.scratch, { recursive: true, force: true });
  }

  /** `result` is a file that it must write, because Helm 3 exits with 0 when it cannot fetch an index. */
  private async helm(
    args: readonly string[],
    options: RunOptions & { result?: string },
    fail: (message: string) => never,
  ): Promise<void> {
    for (const seconds of [...RETRY_SECONDS, undefined]) {
      const { status, stdout, stderr } = (await start('helm', args, options)) ?? refuseMissing('helm');
      if (status === 0 && (options.result === undefined || existsSync(options.result))) return;
      const message = /Unable to get an update.*\n\s*(.*)/.exec(stdout.toString())?.[1] ?? stderr;
      if (seconds === undefined || !PASSING.test(message)) fail(message);
      await sleep(seconds * 1000);
    }
  }

  /** The entry that "helm repo add" has made for this address, with its login and its certificates. */
  private async ownEntry(repository: string): Promise<object | undefined> {
    const file = (await start('helm', ['env', 'HELM_REPOSITORY_CONFIG']))?.stdout.toString().trim() ?? '';
    const [settings] =
      (existsSync(file) && collecting([], () => readGoYaml(readFileSync(file, 'utf8'), { path: '', file }))) || [];
    const entry = listAt(settings, 'repositories').find(
      (one) => textAt(one, 'url')?.replace(/\/+$/, '') === repository,
    );
    return isRecord(entry) ? entry : undefined;
  }

  /** Without a password at hand, Helm's own logins apply. */
  private async open(
    chart: ChartPlan,
    password: string | undefined,
    fail: (stderr: string) => never,
  ): Promise<RunOptions & { flags: string[] }> {
    const { repository, credentials, caCertificate } = chart;
    const cwd = mkdtempSync(join(this.scratch, 'home-'));
    const [settings, caFile] = [join(cwd, 'repositories.yaml'), join(cwd, 'ca.crt')];
    if (caCertificate !== undefined) writeFileSync(caFile, caCertificate);
    const flags = caCertificate === undefined ? [] : [`--ca-file=${caFile}`];
    const env = {
      HELM_REPOSITORY_CONFIG: settings,
      HELM_REPOSITORY_CACHE: cwd,
      ...(password !== undefined && { HELM_REGISTRY_CONFIG: join(cwd, 'registries.json') }),
    };
    if (!isOci(chart)) {
      const login = password !== undefined && { username: credentials?.username, password };
      const entry = {
        ...(await this.ownEntry(repository)),
        ...login,
        ...(caCertificate && { caFile }),
        name: 'source',
        url: repository,
      };
      writeFileSync(settings, JSON.stringify({ repositories: [entry] }), { mode: 0o600 });
      await this.helm(['repo', 'update', '--', 'source'], { env, cwd, result: join(cwd, 'source-index.yaml') }, fail);
    } else if (password !== undefined) {
      const login = [`--username=${credentials?.username ?? ''}`, '--password-stdin', ...flags];
      await this.helm(
        ['registry', 'login', ...login, '--', new URL(repository).host],
        { env, cwd, input: password },
        fail,
      );
    }
    return { env, cwd, flags };
  }

  private async fromRepository(chart: ChartPlan, subject: Subject): Promise<Pulled> {
    const { repository, name, version, credentials } = chart;
    const password = credentials && passwordOf(credentials.password);
    const failing =
      (what: string) =>
      (stderr: string): never => {
        const message = `Helm cannot ${what}:\n${quotable(stderr, password === undefined ? [] : [password])}`;
        const fix =
          'Check the address, the version and your login.\n' +
          'In a Keelson project, set "chartMirror" on the Fleet to take all charts from a server of your own.';
        return refuse('helm-failed', subject, message, fix);
      };
    const session = this.sessions.get(repository) ?? this.open(chart, password, failing(`reach ${repository}`));
    this.sessions.set(repository, session);
    const [{ flags, ...options }, target] = [await session, mkdtempSync(join(this.scratch, 'chart-'))];
    const reference = `${isOci(chart) ? repository : 'source'}/${name}`;
    const wanted = version.startsWith('sha256:')
      ? ['--', `${reference}@${version}`]
      : [`--version=${version}`, '--', reference];
    await this.helm(
      ['pull', `--destination=${target}`, ...flags, ...wanted],
      options,
      failing(`pull ${name} ${version} from ${repository}`),
    );
    const archive = readFileSync(join(target, readdirSync(target)[0] ?? ''));
    return { files: unpack(archive, subject), digest: `sha256:${createHash('sha256').update(archive).digest('hex')}` };
  }

  pull(chart: ChartPlan, subject: Subject): Promise<Pulled> {
    return this.limit(async () => {
      const pulled = chart.git ? pullFromGit(chart.git, subject) : await this.fromRepository(chart, subject);
      this.progress(`pulled ${chart.name} ${localChartPlan(pulled.files).version}`);
      return pulled;
    });
  }
}
