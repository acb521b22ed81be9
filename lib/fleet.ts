import { App, type IResolver } from 'cdk8s';
import type { Construct } from 'constructs';
import { FLEET_CONTEXT, type Cluster } from './constructs/core/cluster';
import { clustersIn, fleetSource } from './constructs/core/fleet-source';
import { MIRROR_RULES, type MirrorOptions } from './constructs/core/mirrors';
import { CallSite } from './constructs/core/origin';
import { checkProps, rule, shape } from './constructs/core/props';
import { listOf, optional, text } from './constructs/core/rules';
import { ResultCache } from './io/result-cache';
import type { ClusterOutput } from './model/cluster/result';
import { DEFAULT_TREE } from './model/git/repo';
import { writtenDocuments } from './pipeline/emit/files';
import './uncaught';
import { currentRequest } from './workflows/project/hand-over';
import { buildOrThrow } from './workflows/synth/build';
import { formatCaveats, type SynthReport } from './workflows/synth/report';
import { type KeptCluster } from './workflows/synth/reuse';
import { synthFleet } from './workflows/synth/synth';

/** Where the tree goes, and what may leave it. */
export interface TreeOptions {
  /**
   * Where the tree is written. It may not be the `output` folder of cdk8s.yaml, which the cdk8s CLI empties.
   * @default 'gitops'
   */
  readonly outdir?: string;
  /**
   * The clusters that have left the fleet on purpose, and whose folders may go.
   * @default none
   */
  readonly removedClusters?: readonly string[];
}

/** The props of `Fleet`. */
export interface FleetProps extends TreeOptions, MirrorOptions {
  /**
   * cdk8s resolvers, applied to objects and to Helm values.
   * @default none
   */
  readonly resolvers?: readonly IResolver[];
  /**
   * Where `keelson lock` records its facts.
   * @default 'keelson.lock'
   */
  readonly lockFile?: string;
}

const PROPS = shape<FleetProps>({
  ...MIRROR_RULES,
  outdir: optional(text),
  removedClusters: optional(listOf(text)),
  lockFile: optional(text),
  resolvers: optional(
    listOf(rule((value) => typeof value === 'object', 'It is not a resolver.', 'Implement IResolver.')),
  ),
});

/** A cdk8s App whose clusters become one tree for Git. */
export class Fleet extends App {
  /** Writes the tree for the clusters inside `scope`, such as a cdk8s App that you already have. Others keep their folders. */
  static synth(scope: Construct, options: TreeOptions = {}): SynthReport {
    const request = currentRequest();
    const { outdir = DEFAULT_TREE, removedClusters = [] } = options;
    const destination = {
      outdir,
      removedClusters,
      cliOutput: process.env.CDK8S_OUTDIR,
      cache: ResultCache.open<KeptCluster>('clusters'),
      passed: ResultCache.open<string[]>('passed'),
    };
    const report = synthFleet(fleetSource(scope, request.clusters), destination, request);
    // The keelson command prints them itself.
    const caveats = request.folder === undefined && formatCaveats(report);
    if (caveats) console.warn(caveats);
    return report;
  }

  constructor(private readonly props: FleetProps = {}) {
    checkProps(new CallSite('Fleet'), PROPS, props);
    super({ outdir: props.outdir ?? DEFAULT_TREE, resolvers: [...(props.resolvers ?? [])] });
    this.node.setContext(FLEET_CONTEXT, {
      chartMirror: props.chartMirror,
      imageRegistry: props.imageRegistry,
      lockFile: props.lockFile,
    });
  }

  /** Those declared so far. */
  get clusters(): readonly Cluster[] {
    return clustersIn(this);
  }

  /**
   * The objects that a synth writes, for all clusters. Copied files are not among them. Throws if there is an error.
   * @internal
   */
  override synthYaml(): string {
    const outputs = buildOrThrow(fleetSource(this));
    const namesOf = ({ units }: ClusterOutput): string[] => units.map(({ name }) => name);
    return outputs.map((output) => writtenDocuments(output.files, namesOf(output))).join('');
  }

  /** Writes the tree. Throws one KeelsonError that lists every finding, and writes nothing if it throws. */
  override synth(): SynthReport {
    return Fleet.synth(this, { outdir: this.outdir, removedClusters: this.props.removedClusters });
  }
}
