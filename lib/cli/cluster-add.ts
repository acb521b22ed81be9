import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { deployKeyFileOf } from '../io/sops/cluster-keys';
import { RULES_FILE } from '../io/sops/rules';
import { UNIT_NAME } from '../model/text/names';
import {
  CLUSTER_INDEX,
  clusterFile,
  ENGINES,
  FLEET_FILE,
  literal,
  withoutComments,
  type ClusterChoices,
  type EngineName,
} from '../workflows/init/code';
import { makeKeys, type KeyChoices } from '../workflows/init/keys';
import { ProjectFolder } from '../workflows/init/project-folder';
import { named } from '../workflows/named';
import { UsageError } from '../workflows/usage-error';
import { askIfMissing, askUntilValid } from './ask';
import { listener } from './report';

export interface ClusterOptions {
  readonly engine?: string;
  readonly context?: string;
  readonly keys?: boolean;
}

const ENGINE_NAMES = Object.keys(ENGINES) as EngineName[];

const acceptEngine = (answer: string): EngineName =>
  named(
    'engine',
    ENGINE_NAMES.map((name) => ({ name })),
    answer.toLowerCase(),
  ).name;

function acceptName(name: string): string {
  if (UNIT_NAME.test(name) && name !== 'index') return name;
  throw new UsageError(
    `"${name}" cannot name a cluster. Use up to 53 lowercase letters, digits and inner hyphens, and not "index".`,
  );
}

export async function chooseCluster(
  given: string | undefined,
  options: ClusterOptions,
  fallback?: string,
): Promise<ClusterChoices> {
  const engine = await askUntilValid(acceptEngine, options.engine, `Engine (${ENGINE_NAMES.join(', ')})`, '--engine');
  const name = await askUntilValid(acceptName, given, 'Name of the cluster', 'The name', fallback);
  const context = await askIfMissing(options.context, 'Its context in your kubeconfig', '--context', name);
  if (!context) throw new UsageError('--context is empty.');
  return { name, engine, context };
}

/** The keys come first, so that a cluster's file exists only once it is complete. */
export function writeCluster(folder: ProjectFolder, cluster: ClusterChoices, keys: KeyChoices | undefined): void {
  const file = `clusters/${cluster.name}.ts`;
  if (!folder.has(file))
    folder.create(file, clusterFile({ ...cluster, ...(keys && makeKeys(folder.root, cluster, keys, listener)) }));
  folder.addLines(CLUSTER_INDEX, [`import ${literal(`./${cluster.name}`)};`]);
}

export const registrationStep = (name: string): string =>
  `# Give ${deployKeyFileOf(name)}.pub read access to the repository.`;

function onlyEngineOf(folder: ProjectFolder): EngineName | undefined {
  const files = readdirSync(join(folder.root, 'clusters')).filter((name) => name.endsWith('.ts'));
  const code = withoutComments(files.map((name) => folder.read(`clusters/${name}`)).join('\n'));
  const [engine, another] = ENGINE_NAMES.filter((name) => code.includes(`new ${ENGINES[name].type}(`));
  return another ? undefined : engine;
}

export async function addCluster(name: string | undefined, options: ClusterOptions): Promise<void> {
  const folder = new ProjectFolder(resolve('.'), listener);
  const fleet = folder.read(FLEET_FILE);
  if (fleet === undefined || !folder.has(CLUSTER_INDEX))
    throw new UsageError(
      `There is no ${FLEET_FILE} and ${CLUSTER_INDEX} here. Run this in a project that "keelson init" made.`,
    );
  const cluster = await chooseCluster(name, { ...options, engine: options.engine ?? onlyEngineOf(folder) });
  if (folder.has(`clusters/${cluster.name}.ts`)) throw new UsageError(`clusters/${cluster.name}.ts exists already.`);
  const { keys = folder.has(RULES_FILE) } = options;
  const code = withoutComments(fleet);
  const withDeployKey = !/\bcredentials:/.test(code);
  if (keys && !withDeployKey) console.log(`The cluster gets no deploy key, because ${FLEET_FILE} sets "credentials".`);
  writeCluster(folder, cluster, keys ? { withDeployKey } : undefined);
  const steps = [
    keys && withDeployKey && code.includes('GitRepo.url(') && registrationStep(cluster.name),
    'npx keelson synth   # then commit and push, or "keelson publish" if the clusters read another repository',
    folder.has('cdktf.json') && `npx cdktf deploy ${cluster.name}`,
  ];
  console.log(['\nNext:', ...steps.filter(Boolean)].join('\n  '));
}
