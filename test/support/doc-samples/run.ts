import { posix } from 'node:path';
import { App, TerraformStack } from 'cdktf';
import { Node, type IConstruct } from 'constructs';
import { Cluster, Fleet, FluxBootstrap } from 'keelson';
import { ClusterStack } from 'keelson/terraform';
import { synthesize } from 'keelson/testing';
import { clustersIn } from '../../../lib/constructs/core/fleet-source';
import { scratch } from '../files';
import { CONTEXT_MODULE, transpile, type CompiledSample } from './compile';
import { addCluster, createContext, type Context } from './context';
import { nodeTest } from './node-test';
import { MEMBERS, PROJECT_MODULES, writeProject } from './project';

export interface Outcome {
  /** The scratch folder in which the sample ran. */
  readonly folder: string;
  readonly clusters: readonly string[];
  readonly stacks: readonly string[];
}

function evaluate(script: string, modules: Map<string, unknown>): object {
  const load = (specifier: string): unknown => {
    const name = specifier.startsWith('.')
      ? `./${posix.relative('/clusters', posix.join('/clusters', specifier))}`
      : specifier;
    if (!modules.has(name) && name in PROJECT_MODULES)
      modules.set(name, evaluate(transpile(PROJECT_MODULES[name]), modules));
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- Jest's, so that there is one copy of lib/.
    return modules.get(name) ?? require(name);
  };
  const exports = {};
  new Function('require', 'exports', script)(load, exports);
  return exports;
}

/** Collects the root of each tree that grows, because a sample need not keep its Fleet or App in a variable. */
function watchRoots(roots: Set<IConstruct>): () => void {
  const prototype = Node.prototype as unknown as Record<string, (this: Node, ...args: unknown[]) => unknown>;
  const spies = ['addChild', 'setContext'].map((method) => {
    const original = prototype[method];
    return jest.spyOn(prototype, method).mockImplementation(function (this: Node, ...args) {
      roots.add(this.root);
      return original.apply(this, args);
    });
  });
  return () => spies.forEach((spy) => spy.mockRestore());
}

/** Waits until a cluster is compiled, which a sample may cause itself, with a stack or a synth. */
function supplyEngines(isDeclared: (root: IConstruct) => boolean): void {
  const { _compile: compile } = Cluster.prototype;
  jest.spyOn(Cluster.prototype, '_compile').mockImplementation(function (this: Cluster) {
    if (!this._engine && isDeclared(this.node.root)) new FluxBootstrap(this, 'flux');
    return compile.call(this);
  });
}

const stacksIn = (root: IConstruct) => root.node.findAll().filter(TerraformStack.isStack);

/** An empty Fleet or App gets something to synthesize, or its settings and rollouts would go untried. */
function synthesizeAll(roots: Set<IConstruct>, context: Context): void {
  for (const app of [...roots].filter(App.isApp))
    if (stacksIn(app).length === 0) new ClusterStack(app, context.cluster);
  for (const root of [...roots]) {
    if (root instanceof Fleet && root.clusters.length === 0)
      for (const { name, labels } of MEMBERS) addCluster(root, name, { labels, ageKey: undefined });
    if (clustersIn(root).length > 0) synthesize(root).assertNoErrors();
    if (App.isApp(root)) root.synth();
  }
}

/** Runs a sample and its tests in a scratch project, and synthesizes what it declared. Throws what goes wrong. */
export async function run({ script }: CompiledSample): Promise<Outcome> {
  const [start, folder] = [process.cwd(), scratch()];
  writeProject(folder);
  const roots = new Set<IConstruct>();
  const clusters = () => [...roots].flatMap(clustersIn);
  const context = createContext(() => clusters()[0]);
  const { module, runTests } = nodeTest();
  process.chdir(folder);
  try {
    jest.spyOn(console, 'warn').mockImplementation(() => undefined);
    supplyEngines((root) => roots.has(root) || root === context.fleet);
    const stopWatching = watchRoots(roots);
    evaluate(script, new Map<string, unknown>(Object.entries({ [CONTEXT_MODULE]: context, 'node:test': module })));
    // What a test declares is for the test to judge: it may be wrong on purpose.
    stopWatching();
    synthesizeAll(roots, context);
    await runTests();
    return {
      folder,
      clusters: clusters().map(({ name }) => name),
      stacks: [...roots].flatMap(stacksIn).map(({ node }) => node.id),
    };
  } finally {
    jest.restoreAllMocks();
    process.chdir(start);
  }
}
