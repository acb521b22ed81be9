import { Lazy } from 'cdk8s';
import type { Construct } from 'constructs';
import { refuse } from '../../model/findings/finding';
import type { Cluster } from './cluster';
import { enclosingCluster } from './lookup';
import { CallSite } from './origin';
import type { Unit } from './unit';

/** A controller that a cluster has once: brought along by what needs it, unless the user declares it, before or after. */
export class SharedController<Controller extends Unit> {
  private readonly byCluster = new WeakMap<Cluster, { controller: Controller; declared: boolean }>();

  constructor(private readonly createDefault: (cluster: Cluster) => Controller) {}

  /** Read it again at synth: a later declaration replaces the default. */
  of(cluster: Cluster): Controller {
    const entry = this.byCluster.get(cluster) ?? { controller: this.createDefault(cluster), declared: false };
    this.byCluster.set(cluster, entry);
    return entry.controller;
  }

  /** Brings the controller along, and gives its namespace as a value that cdk8s resolves at synth. */
  lazyNamespace(cluster: Cluster): string {
    this.of(cluster);
    return Lazy.any({ produce: () => this.of(cluster).namespace }) as string;
  }

  /** Call before constructing one. */
  makeRoom(scope: Construct, id: string): void {
    const origin = CallSite.of(scope, id);
    const cluster = enclosingCluster(scope, origin);
    const present = this.byCluster.get(cluster);
    if (present?.declared) {
      const message = `This controller is already declared as ${present.controller.node.path}.`;
      refuse('two-owners', { origin }, message, 'Declare it once per cluster.');
    }
    if (present) cluster.node.tryRemoveChild(present.controller.node.id);
  }

  /** Call after constructing one. */
  register(controller: Controller): void {
    this.byCluster.set(controller.cluster, { controller, declared: true });
  }
}
