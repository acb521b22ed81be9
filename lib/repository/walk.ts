// Follows Kustomizations and Applications from an entry until there are no more.

import { addPlainFile, argoSync, buildArgo, isApplication } from '../engines/argo/repository/application';
import { expandApplicationSet, isApplicationSet } from '../engines/argo/repository/application-set';
import { fluxRelease, isHelmRelease } from '../engines/flux/repository/helm-release';
import {
  buildFlux,
  fluxSync,
  isFluxKustomization,
  readinessOf,
  sourceOf,
} from '../engines/flux/repository/kustomization';
import { Content } from '../io/source/content';
import { FileOrigin } from '../io/source/file-origin';
import { sourcePath, Sources } from '../io/source/sources';
import type { Stage } from '../io/source/stage';
import { emptyUnit, type DeclaredSync, type PlannedObject, type UnitPlan } from '../model/cluster/plan';
import { error, lowered, type Finding, type Origin } from '../model/findings/finding';
import { at, textAt, type Manifest } from '../model/kubernetes/manifest';
import { refKey, refOf } from '../model/kubernetes/ref';

const MAX_UNITS = 5000;
const ENTRY = '(entry)';
const IN_CLUSTER = [
  'https://kubernetes.default.svc',
  'in-cluster',
  'https://kubernetes.default.svc.cluster.local',
  'https://kubernetes.default.svc:443',
];

interface Task {
  readonly manifest: Manifest;
  readonly origin: Origin;
  readonly parent?: string;
  readonly isApproximate?: boolean;
}

interface Loaded {
  readonly name: string;
  readonly content: Content;
  readonly sync: DeclaredSync;
  readonly substitutes: boolean;
  /** For objects that name none. */
  readonly namespace?: string;
  /** Empty for the cluster that the engine runs in. */
  readonly destination: string;
}

export type LoadedUnit = UnitPlan & Pick<Loaded, 'destination'>;

function destinationOf({ spec, metadata }: Manifest): string {
  const kubeconfig =
    textAt(spec, 'kubeConfig', 'secretRef', 'name') ?? textAt(spec, 'kubeConfig', 'configMapRef', 'name');
  if (kubeconfig !== undefined) return `${metadata.namespace ?? ''}/${kubeconfig}`;
  const named = textAt(spec, 'destination', 'server') ?? textAt(spec, 'destination', 'name') ?? '';
  return IN_CLUSTER.includes(named.replace(/\/$/, '')) ? '' : named;
}

/** Each cluster is checked apart, so a dependency on another cluster's unit is left out. And the entry owns only what no unit does. */
function reconciled(units: readonly LoadedUnit[]): LoadedUnit[] {
  const destinations = new Map(units.map(({ name, destination }) => [name, destination]));
  const keyOf = ({ copiedFile = '', manifest }: PlannedObject): string =>
    `${copiedFile} ${manifest.kind} ${manifest.metadata.name}`;
  const owned = new Set(units.flatMap(({ name, objects }) => (name === ENTRY ? [] : objects.map(keyOf))));
  const releaseFiles = new Set(
    units.flatMap(({ name, releases }) =>
      name === ENTRY ? [] : releases.map((release) => `${release.origin.file ?? ''} ${release.chart.name}`),
    ),
  );
  return units.map((unit) => {
    const dependsOn =
      unit.sync?.dependsOn.filter((name) => (destinations.get(name) ?? unit.destination) === unit.destination) ?? [];
    const own = unit.name === ENTRY && {
      objects: unit.objects.filter((object) => !owned.has(keyOf(object))),
      releases: unit.releases.filter(({ origin, chart }) => !releaseFiles.has(`${origin.file ?? ''} ${chart.name}`)),
    };
    return { ...unit, ...own, sync: unit.sync && { ...unit.sync, dependsOn } };
  });
}

export class Walk {
  readonly findings: Finding[] = [];
  /** Those of the engine's objects in the entry, which must exist for the engine to run. */
  readonly homes = new Set<string>();
  private readonly sources: Sources;
  private readonly loaded: Loaded[] = [];
  private readonly seen = new Set<string>();
  private pending: Task[] = [];
  private home = 'flux-system';

  constructor(
    private readonly stage: Stage,
    private isStrict: boolean,
  ) {
    this.sources = new Sources(stage.repository);
  }

  private readonly nameOf = (namespace: string | undefined, name: string): string =>
    (namespace ?? this.home) === this.home ? name : `${namespace ?? ''}/${name}`;

  private enqueue(task: Task): void {
    const key = refKey(refOf(task.manifest));
    if (this.seen.has(key)) return;
    if (this.seen.add(key).size <= MAX_UNITS) this.pending.push(task);
    else if (this.seen.size === MAX_UNITS + 1)
      this.findings.push(error('past-limit', task, `There are more than ${MAX_UNITS} units.`, 'Check a part of them.'));
  }

  private accept(unit: Loaded): void {
    const { content, name: parent, destination } = unit;
    this.loaded.push(unit);
    for (const { manifest: given, origin } of content.objects) {
      const manifest = { ...given, metadata: { namespace: unit.namespace, ...given.metadata } };
      if (!destination) this.sources.register(manifest);
      const version =
        manifest.kind === 'Deployment' &&
        manifest.metadata.name === 'kustomize-controller' &&
        textAt(manifest, 'metadata', 'labels', 'app.kubernetes.io/version');
      if (version) this.isStrict ||= !/^v(0|2\.[0-8])\./.test(version);
      if (manifest.kind === 'ResourceSet')
        content.skip(`ResourceSet ${manifest.metadata.name}`, 'check does not expand its templates');
      if (isFluxKustomization(manifest) || isApplication(manifest)) this.enqueue({ manifest, origin, parent });
      if (!isApplicationSet(manifest)) continue;
      for (const { application, isApproximate } of expandApplicationSet(manifest, this.sources, content)) {
        // Nothing waits for the waves of generated Applications, other than for that of their set.
        const metadata = { ...application.metadata, annotations: manifest.metadata.annotations };
        this.enqueue({ manifest: { ...application, metadata }, origin, parent, isApproximate });
      }
    }
  }

  private async build({ manifest, origin, parent, isApproximate = false }: Task): Promise<Loaded> {
    const { stage, sources, isStrict } = this;
    const name = this.nameOf(manifest.metadata.namespace, manifest.metadata.name);
    const content = new Content(stage.repository, origin instanceof FileOrigin ? origin.for(name) : origin);
    content.isApproximate = isApproximate;
    const common = { name, content, destination: destinationOf(manifest) };
    if (isApplication(manifest)) {
      await buildArgo(manifest, content, stage, sources);
      const namespace = textAt(manifest, 'spec', 'destination', 'namespace');
      return { ...common, namespace, substitutes: false, sync: { ...argoSync(manifest), parent } };
    }
    const substitutes = await buildFlux(manifest, content, { stage, sources, isStrict });
    // What is suspended is not applied, so nothing in it can fail.
    content.isSuspended = at(manifest, 'spec', 'suspend') === true;
    content.isApproximate ||= content.isSuspended;
    return { ...common, substitutes, sync: { ...fluxSync(manifest, this.nameOf), parent } };
  }

  /** The entry, with nothing known yet about what applies it. */
  private async readEntry(entry: string): Promise<Loaded> {
    const { repository } = this.stage;
    const origin = new FileOrigin(ENTRY, repository, entry);
    const sync = { engine: 'flux', dependsOn: [], wave: 0, waitsForHealth: false, strictFields: true } as const;
    const content = new Content(repository, origin);
    if (repository.kindOf(entry) === 'file') addPlainFile(entry, content);
    else {
      const spec = { path: entry, sourceRef: { kind: 'GitRepository', name: 'flux-system' } };
      const implied = { apiVersion: '', kind: '', metadata: { name: 'flux-system', namespace: 'flux-system' }, spec };
      await buildFlux(implied, content, { stage: this.stage, sources: this.sources, isStrict: false });
    }
    return { name: ENTRY, content, sync, substitutes: true, destination: '' };
  }

  private async start(entry: string): Promise<void> {
    const first = await this.readEntry(entry);
    const { objects } = first.content;
    const engineObjects = objects.filter(
      ({ manifest }) => isFluxKustomization(manifest) || isApplication(manifest) || isApplicationSet(manifest),
    );
    const own = engineObjects.find(
      ({ manifest }) =>
        sourcePath(textAt(manifest, 'spec', 'path') ?? textAt(manifest, 'spec', 'source', 'path') ?? '..') === entry,
    );
    // What "flux bootstrap" wrote says where the cluster starts, even if that is not where the user pointed.
    const [bootstrapped, another] = engineObjects.filter(({ copiedFile }) => copiedFile?.endsWith('gotk-sync.yaml'));
    const self = own ?? (!another && bootstrapped?.manifest.metadata.name === 'flux-system' ? bootstrapped : undefined);
    const isArgo = engineObjects.length > 0 && !engineObjects.some(({ manifest }) => isFluxKustomization(manifest));
    this.home =
      (self ?? (isArgo ? engineObjects[0] : undefined))?.manifest.metadata.namespace ??
      (isArgo ? 'argocd' : 'flux-system');
    this.homes.add(this.home);
    if (!self) {
      const sync = isArgo ? { ...first.sync, engine: 'argo' as const, strictFields: false } : first.sync;
      this.accept({ ...first, sync, namespace: this.home });
      return;
    }
    for (const { manifest } of objects) this.sources.register(manifest);
    if (isFluxKustomization(self.manifest)) this.sources.claim(sourceOf(self.manifest).ref);
    this.enqueue(self);
  }

  private async toUnit({ name, content, sync, substitutes, namespace, destination }: Loaded): Promise<LoadedUnit> {
    const charts = content.objects.filter(({ manifest }) => isHelmRelease(manifest));
    const placed = charts.map((object) => ({
      ...object,
      manifest: { ...object.manifest, metadata: { namespace, ...object.manifest.metadata } },
    }));
    const releases = await Promise.all(placed.map((object) => fluxRelease(object, this.sources, this.stage, content)));
    const { objects, unread, isApproximate, origin, findings } = content;
    // A plug-in may make the files that are missing, and what was left out may define the variables.
    const isUncertain = ({ code }: Finding): boolean =>
      content.isSuspended ||
      (isApproximate && (code === 'undefined-variable' || (sync.engine === 'argo' && unread.length > 0)));
    this.findings.push(...findings.map((finding) => (isUncertain(finding) ? lowered(finding, 'a guess') : finding)));
    const unit = {
      ...emptyUnit(name, origin),
      objects,
      releases: [...content.releases, ...releases],
      unread,
      substitutes,
      destination,
    };
    const isDamaged = findings.some(({ severity, code }) => severity === 'error' && code !== 'undefined-variable');
    return { ...unit, sync: { ...sync, isApproximate, isDamaged, defaultNamespace: namespace } };
  }

  async run(entry: string): Promise<LoadedUnit[]> {
    await this.start(entry);
    while (this.pending.length > 0) {
      this.sources.learn(this.pending.flatMap(({ manifest }) => this.sources.usesOf(manifest)));
      // Those go first whose sources and variables are known, because they may hold what the others read.
      const readiness = this.pending.map(({ manifest }) =>
        isApplication(manifest) ? 2 : readinessOf(manifest, this.sources),
      );
      const best = Math.max(...readiness);
      const round = this.pending.filter((_, index) => readiness[index] === best);
      this.pending = this.pending.filter((_, index) => readiness[index] !== best);
      for (const unit of await Promise.all(round.map((task) => this.build(task)))) this.accept(unit);
    }
    const units: LoadedUnit[] = [];
    for (const unit of this.loaded) units.push(await this.toUnit(unit));
    return reconciled(units);
  }
}
