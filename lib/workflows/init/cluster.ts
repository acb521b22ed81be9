import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ENGINES } from '../../engines';
import { deployKeyFileOf } from '../../io/sops/cluster-keys';
import { RULES_FILE } from '../../io/sops/rules';
import type { Listener, User } from '../../model/findings/listener';
import { UNIT_NAME } from '../../model/text/names';
import { named } from '../named';
import { UsageError } from '../usage-error';
import { CLUSTER_INDEX, clusterFile, FLEET_FILE, literal, withoutComments, type ClusterChoices } from './code';
import { makeKeys, type KeyChoices } from './keys';
import { ProjectFolder } from './project-folder';

export interface ClusterOptions {
  readonly engine?: string;
  readonly context?: string;
  readonly keys?: boolean;
}

const STARTERS = ENGINES.map(({ starter }) => starter);

function acceptContext(context: string): string {
  if (context) return context;
  throw new UsageError('--context is empty.');
}

function acceptName(name: string): string {
  if (UNIT_NAME.test(name) && name !== 'index') return name;
  throw new UsageError(
    `"${name}" cannot name a cluster. Use up to 53 lowercase letters, digits and inner hyphens, and not "index".`,
  );
}

export async function chooseCluster(
  given: string | undefined,
  options: ClusterOptions,
  user: User,
  fallback?: string,
): Promise<ClusterChoices> {
  const engine = await user.ask(
    (answer) => named('engine', STARTERS, answer.toLowerCase()),
    options.engine,
    `Engine (${STARTERS.map(({ name }) => name).join(', ')})`,
    '--engine',
  );
  const name = await user.ask(acceptName, given, 'Name of the cluster', 'The name', fallback);
  const context = await user.ask(acceptContext, options.context, 'Its context in your kubeconfig', '--context', name);
  return { name, engine, context };
}

/** The keys come first, so that a cluster's file exists only once it is complete. */
export function writeCluster(
  folder: ProjectFolder,
  cluster: ClusterChoices,
  keys: KeyChoices | undefined,
  listener: Listener,
): void {
  const file = `clusters/${cluster.name}.ts`;
  if (!folder.has(file))
    folder.create(file, clusterFile({ ...cluster, ...(keys && makeKeys(folder.root, cluster, keys, listener)) }));
  folder.addLines(CLUSTER_INDEX, [`import ${literal(`./${cluster.name}`)};`]);
}

export const registrationStep = (name: string): string =>
  `# Give ${deployKeyFileOf(name)}.pub read access to the repository.`;

function onlyEngineOf(folder: ProjectFolder): string | undefined {
  const files = readdirSync(join(folder.root, 'clusters')).filter((name) => name.endsWith('.ts'));
  const code = withoutComments(files.map((name) => folder.read(`clusters/${name}`)).join('\n'));
  const [engine, another] = STARTERS.filter(({ type }) => code.includes(`new ${type}(`));
  return another ? undefined : engine?.name;
}

export async function addClusterFile(name: string | undefined, options: ClusterOptions, user: User): Promise<void> {
  const folder = new ProjectFolder(resolve('.'), user);
  const fleet = folder.read(FLEET_FILE);
  if (fleet === undefined || !folder.has(CLUSTER_INDEX))
    throw new UsageError(
      `There is no ${FLEET_FILE} and ${CLUSTER_INDEX} here. Run this in a project that "keelson init" made.`,
    );
  const cluster = await chooseCluster(name, { ...options, engine: options.engine ?? onlyEngineOf(folder) }, user);
  if (folder.has(`clusters/${cluster.name}.ts`)) throw new UsageError(`clusters/${cluster.name}.ts exists already.`);
  const { keys = folder.has(RULES_FILE) } = options;
  const code = withoutComments(fleet);
  const withDeployKey = !/\bcredentials:/.test(code);
  if (keys && !withDeployKey) user.say(`The cluster gets no deploy key, because ${FLEET_FILE} sets "credentials".`);
  writeCluster(folder, cluster, keys ? { withDeployKey } : undefined, user);
  const steps = [
    keys && withDeployKey && code.includes('GitRepo.url(') && registrationStep(cluster.name),
    'npx keelson synth   # then commit and push, or "keelson publish" if the clusters read another repository',
    folder.has('cdktf.json') && `npx cdktf deploy ${cluster.name}`,
  ];
  user.say(['\nNext:', ...steps.filter(Boolean)].join('\n  '));
}
