import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ENGINES } from '../../engines';
import { HOSTS } from '../../hosts/index';
import { RULES_FILE } from '../../io/sops/rules';
import type { Listener, User } from '../../model/findings/listener';
import { STACKS_CONFIG } from '../../model/formats/file-names';
import { VERSIONS_FILE, withEnvironment } from '../../model/formats/versions';
import { UNIT_NAME } from '../../model/text/names';
import { named } from '../named';
import { UsageError } from '../usage-error';
import {
  CLUSTER_INDEX,
  clusterFile,
  environmentFile,
  environmentModule,
  FLEET_FILE,
  literal,
  PLATFORM,
  PLATFORM_FILE,
  VERSIONS_HEADER,
  withoutComments,
  type ClusterChoices,
} from './code';
import { makeKeys, type KeyChoices } from './keys';
import { ProjectFolder } from './project-folder';

export interface ClusterOptions {
  readonly engine?: string;
  readonly context?: string;
  readonly environment?: string;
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
  const { environment = name } = options;
  if (!UNIT_NAME.test(environment))
    throw new UsageError(
      `"${environment}" cannot name an environment. Use lowercase letters, digits and inner hyphens.`,
    );
  return { name, engine, context, environment };
}

/** Each of these files is the user's once it exists. */
function writeEnvironment(folder: ProjectFolder, environment: string): void {
  folder.extend(
    VERSIONS_FILE,
    withEnvironment(folder.read(VERSIONS_FILE) ?? VERSIONS_HEADER, VERSIONS_FILE, environment),
  );
  const files = { [PLATFORM_FILE]: PLATFORM, [`${environmentModule(environment)}.ts`]: environmentFile(environment) };
  for (const [file, content] of Object.entries(files)) if (!folder.has(file)) folder.create(file, content);
}

function refuseOtherPlatform(folder: ProjectFolder): void {
  const code = folder.read(PLATFORM_FILE) ?? PLATFORM;
  if (['platform', 'DEFAULTS', 'Settings'].every((name) => new RegExp(`export \\w+ ${name}\\b`).test(code))) return;
  throw new UsageError(
    `A new cluster imports "platform", "DEFAULTS" and "Settings" from ${PLATFORM_FILE}, which lacks one. Add it, or rename that file.`,
  );
}

/** The keys come first, so that a cluster's file exists only once it is complete. */
export function writeCluster(
  folder: ProjectFolder,
  cluster: ClusterChoices,
  keys: KeyChoices | undefined,
  listener: Listener,
): void {
  const file = `clusters/${cluster.name}.ts`;
  if (!folder.has(file)) {
    refuseOtherPlatform(folder);
    const made = keys && makeKeys(folder.root, cluster, keys, listener);
    writeEnvironment(folder, cluster.environment);
    folder.create(file, clusterFile({ ...cluster, ...made }));
  }
  folder.addLines(CLUSTER_INDEX, [`import ${literal(`./${cluster.name}`)};`]);
}

/** It comes after the push, and does whatever else the Git host needs. */
export const bootstrapStep = (name: string, terraform: boolean): string =>
  `npx keelson bootstrap ${name}${terraform ? '' : ' --no-terraform'}   # starts the engine, and registers the cluster's key or says where to`;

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
  const { keyAlgorithm } = HOSTS.find(({ type }) => code.includes(`GitRepo.${type}(`)) ?? {};
  const wasShared = folder.has(PLATFORM_FILE);
  writeCluster(folder, cluster, keys ? { withDeployKey, keyAlgorithm } : undefined, user);
  const steps = [
    !wasShared &&
      `# Move what all clusters share into ${PLATFORM_FILE}, and call it from each as clusters/${cluster.name}.ts does.`,
    `# Set what is particular to "${cluster.environment}" in ${environmentModule(cluster.environment)}.ts and ${VERSIONS_FILE}.`,
    folder.has(`secrets`) &&
      '# Give it its own copy of each file in secrets/ that the platform reads. For a tenant, run "keelson secrets add-tenant" again.',
    'npx keelson synth   # then commit and push, or "keelson publish" if the clusters read another repository',
    bootstrapStep(cluster.name, folder.has(STACKS_CONFIG)),
  ];
  user.say(['\nNext:', ...steps.filter(Boolean)].join('\n  '));
}
