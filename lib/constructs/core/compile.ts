import { ApiObject, App } from 'cdk8s';
import type { Construct } from 'constructs';
import type { UnitSpec } from '../../model/cluster/spec';
import { gather, repeats } from '../../model/collections';
import { error, KeelsonError, messageOf, type Finding, type Origin } from '../../model/findings/finding';
import { withoutEmptyParameters } from '../../model/kubernetes/empty-parameters';
import type { Manifest } from '../../model/kubernetes/manifest';
import type { Cluster } from './cluster';
import { readDependencies, type Dependencies } from './dependencies';
import { Engine } from './engine';
import { applyPatches, unusedPatches } from './patches';
import { secretRefusals } from './secret-value';
import { serializerFor } from './serialize';
import { pathDerivedNames, replaceNames } from './stable-names';
import { Unit } from './unit';
import { UnitPart, type Contribution } from './unit-part';

interface Context {
  readonly dependencies: Dependencies;
  readonly names: ReadonlyMap<string, string>;
  readonly serialize: (object: ApiObject) => Manifest;
  readonly isWanted: (kind: string) => boolean;
  readonly findings: Finding[];
}

/** The constructs below `scope` that belong to no unit further down. */
function membersOf(scope: Construct): Construct[] {
  return gather(scope.node.children, (child) => (child instanceof Unit ? [] : [child, ...membersOf(child)]));
}

// Chart.toJson would validate and link the whole App again for every unit, so objects are serialized one by one.
function contributionOf(construct: Construct, unit: Unit, { serialize, isWanted, findings }: Context): Contribution {
  const origin = unit._origin.at(construct.node.path);
  const refusals = secretRefusals();
  try {
    if (construct instanceof UnitPart) return construct._contribute();
    return construct instanceof ApiObject && isWanted(construct.kind)
      ? { objects: [{ manifest: serialize(construct), origin }] }
      : {};
  } catch (thrown) {
    if (thrown instanceof KeelsonError) findings.push(...thrown.findings);
    else if (secretRefusals() > refusals) {
      const fix = 'Put it in a BootstrapSecret, and refer to that Secret.';
      findings.push(
        error('secret-in-git', { origin }, 'This contains a SecretValue, which only Terraform can read.', fix),
      );
    } else findings.push(error('invalid-object', { origin }, messageOf(thrown), 'Correct its props.'));
    return {};
  }
}

function contentFindings(plan: UnitSpec): Finding[] {
  const findings = repeats(plan.copiedFiles, ({ path }) => path.toLowerCase())
    .slice(0, 1)
    .map(([, { path }]) => {
      const fix = 'Give each Manifests an id of its own, and each file a name that differs in more than case.';
      return error('shared-path', plan, `Two files would be copied to ${plan.name}/${path}.`, fix);
    });
  if (plan.remote && plan.objects.length + plan.releases.length + plan.kustomizeFolders.length > 0) {
    const message = `Unit "${plan.name}" has a "source", so it can contain nothing else.`;
    findings.push(error('misplaced', plan, message, 'Put the rest in another unit.'));
  }
  return findings;
}

function compileUnit(unit: Unit, context: Context): UnitSpec {
  const { dependencies, names, findings } = context;
  const described = unit._describe();
  const parts = membersOf(unit).map((construct) => {
    const part = contributionOf(construct, unit, context);
    const waits = dependencies.afterOwnReleases.has(construct);
    return waits ? { ...part, objects: part.objects?.map((object) => ({ ...object, afterReleases: true })) } : part;
  });
  const objects = gather(parts, (part) => part.objects ?? []);
  const written = objects.filter(({ copiedFile }) => copiedFile === undefined).map(({ manifest }) => manifest);
  const plan: UnitSpec = {
    ...described.plan,
    objects: objects.map((object) =>
      object.copiedFile === undefined
        ? {
            ...object,
            manifest: withoutEmptyParameters(
              applyPatches(replaceNames(object.manifest, names), unit._patches, object.origin, findings),
            ),
          }
        : object,
    ),
    copiedFiles: gather(parts, (part) => part.copiedFiles ?? []),
    kustomizeFolders: gather(parts, (part) => part.kustomizeFolders ?? []),
    releases: gather(parts, (part) => part.releases ?? []).map((release) => ({
      ...release,
      values: replaceNames(release.values, names),
    })),
    secrets: [...described.plan.secrets, ...gather(parts, (part) => part.secrets ?? [])],
    after: dependencies.after.get(unit) ?? [],
  };
  findings.push(
    ...described.findings,
    ...gather(parts, (part) => part.findings ?? []),
    ...unusedPatches(written, unit._patches, unit._origin),
    ...contentFindings(plan),
  );
  return plan;
}

function structureFindings(cluster: Cluster, constructs: readonly Construct[], origin: Origin): Finding[] {
  const at = ({ node }: Construct): { origin: Origin } => ({ origin: { path: node.path } });
  const failedValidations = gather(constructs, (construct) =>
    construct.node.validate().map((message) => error('validation', at(construct), message, 'Correct the construct.')),
  );
  const strays = membersOf(cluster)
    .filter((construct) => construct instanceof ApiObject)
    .map((stray) => {
      const message = 'This object is in no Unit, so nothing would install it.';
      return error('misplaced', at(stray), message, 'Put its Chart inside a Unit, or make it one.');
    });
  const unstable = constructs
    .filter((construct) => construct instanceof ApiObject)
    .filter((object) => !(object.chart instanceof Unit) && object.name === object.chart.generateObjectName(object))
    .map((object) => {
      const message = `The name "${object.name}" comes from the construct path, so a move would replace the object.`;
      return error('unstable-name', at(object), message, 'Set "metadata.name", or have its Chart extend Unit.');
    });
  const engines = constructs.filter((construct) => construct instanceof Engine);
  const message = `Cluster "${cluster.name}" has ${engines.length === 0 ? 'no engine' : `the engines ${engines.map(({ name }) => `"${name}"`).join(' and ')}`}.`;
  const engineCount =
    engines.length === 1
      ? []
      : [error('engine-count', { origin }, message, 'Give it exactly one, such as an ArgoAppOfApps.')];
  return [...failedValidations, ...strays, ...unstable, ...engineCount];
}

/** Reads the constructs of a cluster into plain data. */
export function compileUnits(
  cluster: Cluster,
  origin: Origin,
  isWanted: Context['isWanted'] = () => true,
): { units: UnitSpec[]; findings: Finding[] } {
  const constructs = cluster.node.findAll();
  const findings = structureFindings(cluster, constructs, origin);
  const context = {
    dependencies: readDependencies(cluster, constructs, findings),
    serialize: serializerFor(App.of(cluster)),
    names: pathDerivedNames(constructs),
    isWanted,
    findings,
  };
  const units = constructs.filter((construct) => construct instanceof Unit);
  return {
    units: units.map((unit) => compileUnit(unit, context)),
    findings,
  };
}
