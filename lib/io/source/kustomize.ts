import { basename, posix, relative, resolve } from 'node:path';
import { collecting, error } from '../../model/findings/finding';
import { at, isRecord, listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { UNBUILT_PATCHES } from '../../model/kubernetes/kustomization-fields';
import { toObjects } from '../../model/kubernetes/objects';
import { quotable } from '../../model/secrets/hide';
import { likelySecrets, likelySecretsInYaml, valuesByLine } from '../../model/secrets/values';
import { portablePath } from '../../model/text/paths';
import { readGoYaml } from '../../model/text/yaml-go';
import { readYaml } from '../../model/text/yaml-reader';
import type { Content } from './content';
import { addCharts } from './helm-charts';
import { PATCH_MARK } from './patch-marks';
import { type BuildOutput, runBuild, runKustomize } from './run-build';
import type { Kustomization, Stage, Staged } from './stage';
import { withDescendants } from './stage';

const ORIGIN = 'config.kubernetes.io/origin';

function dropBrokenFiles(stage: Stage, staged: Staged): void {
  const isSound = (entry: string): boolean => {
    const path = staged.resourceFiles.get(entry);
    if (path === undefined) return true;
    const originAt = (line: number): Staged['origin'] => ({ path: '', file: stage.repository.display(path), line });
    const read = (): unknown =>
      readYaml(stage.repository.text(path), originAt).map(({ value, line }) => toObjects(value, originAt(line)));
    return collecting(staged.findings, read) !== undefined;
  };
  stage.save(staged, {
    ...staged.kustomization,
    resources: textsAt(staged.kustomization, 'resources').filter(isSound),
  });
}

function secretsGivenTo({ repository }: Stage, top: Staged): string[] {
  return [...withDescendants(top)].flatMap(({ kustomization, inputs }) => [
    ...likelySecrets(kustomization),
    ...[...inputs].flatMap(([file, { isYaml }]) => {
      const text = collecting([], () => repository.bytes(file).toString()) ?? '';
      return isYaml ? likelySecretsInYaml(text) : valuesByLine(text);
    }),
  ]);
}

/** Cuts a kustomization that does not build down to what does, so that the rest can be checked. */
async function repair(stage: Stage, staged: Staged): Promise<void> {
  let outcome = await runKustomize(staged);
  if (outcome.status === 0) return;
  dropBrokenFiles(stage, staged);
  outcome = await runKustomize(staged);
  if (outcome.status === 0) return;
  // A patch for something that was left out is bound to fail.
  const isWhole = [...withDescendants(staged)].every(
    ({ unread, helmCharts, findings }) => unread.length + helmCharts.length + findings.length === 0,
  );
  const cause = quotable(outcome.stderr, secretsGivenTo(stage, staged))
    .replace(/^# Warning.*\n/gm, '')
    .replaceAll(`${relative(staged.directory, stage.repository.root)}/`, '')
    .replaceAll(`${stage.repository.root}/`, '')
    .replaceAll(stage.root, '')
    // The user knows a folder by its own name, not by that of its copy.
    .replace(
      /(?:\.\.)?\/?\bk[\da-f]+-\d+\b/g,
      (path) => stage.all.find(({ directory }) => basename(directory) === basename(path))?.folder ?? path,
    );
  // Nothing that was left out can add an object a second time.
  const hasTwins =
    cause.includes('already registered id') &&
    [...withDescendants(staged)].every((one) => one === staged || !one.isApproximate);
  if (isWhole || hasTwins)
    staged.findings.push(
      error('build-failed', staged, `kustomize fails here:\n${cause.slice(0, 800)}`, 'Correct the kustomization.'),
    );
  else
    staged.unread.push({
      what: `the patches of ${staged.origin.file ?? ''}`,
      why: UNBUILT_PATCHES,
    });
  staged.isApproximate = true;

  const { namespace, resources, bases, configMapGenerator, secretGenerator } = staged.kustomization;
  const builds = async (kustomization: Kustomization): Promise<boolean> => {
    stage.save(staged, kustomization);
    return (await runKustomize(staged)).status === 0;
  };
  if (await builds({ namespace, resources, bases, configMapGenerator, secretGenerator })) return;
  const base = typeof namespace === 'string' ? { namespace } : {};
  const sound: unknown[] = [];
  for (const entry of [resources, bases].flat())
    if (entry && (await builds({ ...base, resources: [...sound, entry] }))) sound.push(entry);
  stage.save(staged, { ...base, resources: sound });
}

const repairs = new WeakMap<Staged, Promise<void>>();

async function output(stage: Stage, top: Staged): Promise<BuildOutput> {
  const first = await runBuild(stage, top);
  if (first !== undefined) return first;
  for (const staged of withDescendants(top)) {
    // A component builds only inside a kustomization.
    if (staged.kustomization.kind === 'Component' && staged !== top) {
      dropBrokenFiles(stage, staged);
      continue;
    }
    if (!repairs.has(staged)) repairs.set(staged, repair(stage, staged));
    await repairs.get(staged);
  }
  return { text: (await runKustomize(top)).stdout.toString() };
}

/** Takes the annotation off that tells where kustomize found the object, and gives that file. */
function takeOrigin(stage: Stage, top: Staged, document: unknown): string {
  const [metadata, annotations] = [at(document, 'metadata'), at(document, 'metadata', 'annotations')];
  const fallback = top.file ?? top.tree.origin(top.folder);
  if (!isRecord(metadata) || !isRecord(annotations)) return fallback;
  const { [ORIGIN]: text = '', ...others } = annotations;
  for (const key of Object.keys(others))
    if (key.startsWith(PATCH_MARK)) stage.patches.matched.add(key.slice(PATCH_MARK.length));
  const rest = Object.fromEntries(Object.entries(others).filter(([key]) => !key.startsWith(PATCH_MARK)));
  if (Object.keys(rest).length > 0) metadata.annotations = rest;
  else delete metadata.annotations;
  const [origin] = readGoYaml(String(text), top.origin);
  const [path, generator] = [textAt(origin, 'path'), textAt(origin, 'configuredIn')];
  if (path !== undefined) return portablePath(stage.repository.root, resolve(top.directory, path));
  const directory = basename(resolve(top.directory, posix.dirname(generator ?? '.')));
  return stage.all.find((staged) => basename(staged.directory) === directory)?.file ?? fallback;
}

export interface BuiltObject {
  /** As kustomize printed it, which is what Flux substitutes in. */
  readonly text: string;
  readonly document: unknown;
  readonly file: string;
}

export function parseBuilt(stage: Stage, top: Staged, text: string): BuiltObject[] {
  return readGoYaml(text, top.origin).map((document) => ({ text, document, file: takeOrigin(stage, top, document) }));
}

/** Builds with the real kustomize. All but the objects themselves is added to `content`. */
export async function build(
  stage: Stage,
  top: Staged,
  content: Content,
  namespace = 'default',
): Promise<BuiltObject[]> {
  const { text, keep } = await output(stage, top);
  stage.patches.excuse([...withDescendants(top)], (file) => collecting([], () => stage.repository.text(file)) ?? '');
  for (const staged of withDescendants(top)) {
    content.findings.push(...staged.findings);
    for (const file of [staged.file ?? [], [...staged.inputs.keys()]].flat()) content.files.add(file);
    content.unread.push(...staged.unread);
    content.isApproximate ||= staged.isApproximate;
    addCharts(stage, staged, top, content, namespace);
  }
  const listed = top.file ? [top] : top.children;
  content.resources.push(
    ...listed.flatMap(({ file }) => (file ? posix.dirname(file) : [])),
    ...(top.file ? [] : top.resourceFiles.values()),
  );
  const parsed = text.split(/^---\n/m).map((one) => collecting(content.findings, () => parseBuilt(stage, top, one)));
  const objects = parsed.flatMap((some) => some ?? []);
  if (!parsed.includes(undefined)) keep?.(objects.map(({ document }) => document));
  return objects;
}

export function libertiesIn(top: Staged): Staged['liberties'] {
  return [...withDescendants(top)].flatMap(({ liberties }) => liberties);
}

/** Adds an engine's settings to a kustomization: lists are extended, and the rest replaced. */
export function extend(own: Kustomization, additions: Kustomization): Kustomization {
  const given = Object.entries(additions).filter(([, value]) => value != null && value !== '');
  const joined = (field: string, value: unknown): unknown =>
    Array.isArray(value) ? [...listAt(own, field), ...(value as unknown[])] : value;
  return { ...own, ...Object.fromEntries(given.map(([field, value]) => [field, joined(field, value)])) };
}
