import { TerraformStack, type ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import type { Cluster } from '../constructs/core/cluster';
import { ROOT_ROLE, writeOwnCharts } from '../io/charts/own-charts';
import type { BootstrapSpec } from '../model/cluster/bootstrap';
import { refuse } from '../model/findings/finding';
import { addProviders, isKnownInPlan, type Connection } from './connection';
import type { Context, Prerequisites } from './context';
import { addDeployKeys } from './deploy-keys';
import { claimCluster } from './identity';
import { installManifest } from './install-manifest';
import { reclaimSecrets, refuseReclaimWithState } from './lost-state';
import { refuseOtherLibrary } from './other-library';
import { chartRelease, ensureNamespace, handedOver, objectsRelease, objectValues, ownRelease } from './releases';
import { ensureRepositoryStack } from './repository-stack';
import { addSecret } from './secrets';
import { bootstrapSpecOf, requireSoundFleet } from './sound-fleet';
import { aroundSynthesis } from './stack-folder';
import { reportState } from './state';
import { checkClusterInPlan, refuseNamesakes } from './wrong-cluster';

/** How Terraform reaches a cluster, and how long it waits. */
export interface BootstrapOptions {
  /** @default the cluster's `kubeContext` */
  readonly connection?: Connection;
  /**
   * How long each Helm release may take to become ready.
   * @default 600
   */
  readonly timeoutSeconds?: number;
}

/** The props of `ClusterBootstrap`. */
export interface ClusterBootstrapProps extends BootstrapOptions {
  readonly cluster: Cluster;
  /**
   * Resources to wait for, such as the node pool.
   * @default only what `connection` refers to
   */
  readonly dependsOn?: readonly ITerraformDependable[];
}

const PROPS = ['cluster', 'connection', 'timeoutSeconds', 'dependsOn'];

function addResources(context: Context, spec: BootstrapSpec, first: Prerequisites): void {
  const { keys, registrations } = addDeployKeys(context, spec);
  const namespaces = spec.namespaces.map((namespace) => ensureNamespace(context, namespace, first));
  const ready = [...first, ...namespaces, ...registrations];
  const reclaim = reclaimSecrets(context, spec, ready);
  const secrets = spec.secrets.map((secret) => addSecret(context, secret, keys, [...ready, ...reclaim]));
  for (const release of reclaim) refuseReclaimWithState(context, release);
  let previous: Prerequisites = [...first, ...namespaces, ...secrets];
  for (const step of spec.beforeEngine) previous = [handedOver(context, step, previous)];
  if (spec.install) previous = [installManifest(context, spec.engineNamespace, spec.install, previous)];
  for (const [index, release] of spec.engine.entries()) {
    previous = [
      chartRelease(
        context,
        index === 0 ? ['engine'] : ['engine', release.name],
        release,
        previous,
        spec.upgradesEngine,
      ),
    ];
  }
  const { engineNamespace: namespace, rootObjects } = spec;
  if (spec.install)
    ownRelease(context, ROOT_ROLE, previous, { chart: 'objects', namespace, values: objectValues(rootObjects) });
  else if (rootObjects.length > 0) objectsRelease(context, ROOT_ROLE, namespace, rootObjects, previous);
}

/** Starts a cluster's engine from inside a stack that you already have. */
export class ClusterBootstrap extends Construct {
  /** The stacks that create the cluster's repositories. Deploy them first. */
  readonly repositoryStacks: readonly string[];

  constructor(scope: Construct, id: string, props: ClusterBootstrapProps) {
    super(scope, id);
    const origin = { path: this.node.path };
    const stray = Object.keys(props).find((key) => !PROPS.includes(key));
    if (stray !== undefined)
      refuse('invalid-prop', { origin }, `"${stray}": There is no such prop.`, `The props are ${PROPS.join(', ')}.`);
    const { cluster, connection = {}, timeoutSeconds = 600, dependsOn = [] } = props;
    const spec = bootstrapSpecOf(cluster);
    const stack = TerraformStack.of(this);
    refuseOtherLibrary(stack, origin);

    const explicit = 'host' in connection ? connection : { context: cluster.kubeContext, ...connection };
    const providers = addProviders(this, spec, explicit, origin);
    const context = { scope: this, cluster: spec.cluster, timeoutSeconds, ...providers };
    const takeover = spec.takeover;
    const claim = claimCluster(context, takeover, dependsOn);
    addResources(context, spec, [claim]);
    refuseNamesakes(context, claim);
    // Otherwise the stack may be about to create the cluster, and nobody would answer.
    if (dependsOn.length === 0 && isKnownInPlan(explicit)) checkClusterInPlan(context, takeover, claim);
    this.repositoryStacks = spec.repos.flatMap(
      ({ hosted }) => (hosted && ensureRepositoryStack(this.node.root, hosted, origin)) ?? [],
    );
    // Write-only arguments are what keeps secrets out of the state.
    stack.addOverride('terraform.required_version', '>= 1.11');
    aroundSynthesis(stack, (folder, synthesize) => {
      requireSoundFleet(this.node.root, cluster);
      synthesize();
      if (!reportState(stack, spec.cluster)) writeOwnCharts(folder);
    });

    const size = cluster.node.findAll().length;
    const changedLater = `Cluster "${cluster.name}" changed after its stack was declared. Declare the stack last.`;
    this.node.addValidation({ validate: () => (cluster.node.findAll().length === size ? [] : [changedLater]) });
  }
}
