// Terraform never starts an engine for a cluster that would not synthesize.

import type { Construct } from 'constructs';
import type { Cluster } from '../constructs/core/cluster';
import { fleetSource } from '../constructs/core/fleet-source';
import type { BootstrapSpec } from '../model/cluster/bootstrap';
import { builtSpecs } from '../workflows/bootstrap/built-specs';
import { buildOrThrow } from '../workflows/synth/build';

export function bootstrapSpecOf(cluster: Cluster): BootstrapSpec {
  const built = builtSpecs()?.get(cluster.name);
  if (built) return built;
  const [output] = buildOrThrow({
    clusters: [{ isChosen: true, compile: () => cluster._compile() }],
    others: [],
    findings: [],
  });
  if (!output) throw new Error(`"${cluster.name}" gave neither a result nor an error.`);
  return output.bootstrap;
}

const checkedFleets = new WeakMap<Construct, Set<Construct>>();

/** Runs the rules that span clusters, once for each app. They wait for its synth, because only then is every cluster complete. */
export function requireSoundFleet(app: Construct, { node: { root } }: Cluster): void {
  const checked = checkedFleets.get(app) ?? new Set();
  if (!checked.has(root) && !builtSpecs()) buildOrThrow(fleetSource(root, []));
  checkedFleets.set(app, checked.add(root));
}
