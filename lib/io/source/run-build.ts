// Runs kustomize on a staged folder, unless an earlier run has built the same.

import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { BUILTIN_KINDS } from '../../../imports/schemas';
import { collecting } from '../../model/findings/finding';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import { clearSecrets } from '../../model/secrets/values';
import { kustomize, kustomizeIdentity } from '../programs/kustomize';
import type { Outcome } from '../programs/run';
import { digestOfParts, ResultCache } from '../result-cache';
import { type Stage, type Staged, withDescendants } from './stage';

/** kustomize has the schemas of an older Kubernetes, which still had the last of these. */
const KINDS_WITH_SCHEMA = new Set([...Array.from(BUILTIN_KINDS.keys(), (key) => basename(key)), 'PodSecurityPolicy']);

const cache = ResultCache.open<string>('kustomize');

export function runKustomize({ directory }: Pick<Staged, 'directory'>): Promise<Outcome> {
  // Every path has been checked already, and the copy of a kustomization lies apart from its files.
  return kustomize(['--load-restrictor=LoadRestrictionsNone', directory]);
}

/** Whether it may merge into an object of Kubernetes' own, where the schema says how lists merge. */
function needsSchema(patch: unknown): boolean {
  const [text = '', kind] = [textAt(patch, 'patch'), textAt(patch, 'target', 'kind')];
  if (text.startsWith('[') || text.startsWith('- op:')) return false;
  return kind === undefined || !/^\w+$/.test(kind) || KINDS_WITH_SCHEMA.has(kind);
}

function usesSchemas({ kustomization }: Staged): boolean {
  return (
    at(kustomization, 'openapi') !== undefined ||
    ['crds', 'transformers', 'patchesStrategicMerge'].some((field) => listAt(kustomization, field).length > 0) ||
    listAt(kustomization, 'patches').some(needsSchema)
  );
}

/** For any patch, kustomize parses all the schemas of Kubernetes, which takes five times as long as the build. */
function withoutSchemas(stage: Stage, top: Staged): Pick<Staged, 'directory'> {
  const all = [...withDescendants(top)];
  if (all.some(usesSchemas) || all.every(({ kustomization }) => listAt(kustomization, 'patches').length === 0))
    return top;
  // The original may also be a part of a build that needs them.
  const copy = { ...top, directory: stage.newDirectory(`${top.directory} copy`) };
  writeFileSync(join(copy.directory, 'schemas.json'), '{ "swagger": "2.0" }');
  stage.save(copy, { ...top.kustomization, openapi: { path: 'schemas.json' } });
  return copy;
}

function inputsOf({ repository }: Stage, top: Staged, program: string): string {
  const parts = [...withDescendants(top)].flatMap(({ directory, kustomization, inputs }) => [
    basename(directory),
    JSON.stringify(kustomization),
    ...[...inputs.keys()].map((file) => collecting([], () => repository.bytes(file)) ?? ''),
  ]);
  return digestOfParts([program, ...parts]);
}

function mayHoldSecret(documents: readonly unknown[]): boolean {
  const isPlainSecret = (document: unknown): boolean => at(document, 'kind') === 'Secret' && !at(document, 'sops');
  return documents.some(isPlainSecret) || clearSecrets(documents).length > 0;
}

export interface BuildOutput {
  readonly text: string;
  /** Puts a fresh text into the cache, unless its documents may hold a secret. */
  readonly keep?: (documents: readonly unknown[]) => void;
}

/** Undefined if the build fails. */
export async function runBuild(stage: Stage, top: Staged): Promise<BuildOutput | undefined> {
  const program = cache ? await kustomizeIdentity() : '';
  const [subject, inputs] = [
    `${stage.repository.root} ${basename(top.directory)}`,
    cache ? inputsOf(stage, top, program) : '',
  ];
  const known = cache?.get(subject, inputs);
  if (known !== undefined) return { text: known };
  const { status, stdout } = await runKustomize(withoutSchemas(stage, top));
  if (status !== 0) return undefined;
  const text = stdout.toString();
  const keep = (documents: readonly unknown[]): void => {
    // A file may have been saved while kustomize ran.
    if (cache && !mayHoldSecret(documents) && inputsOf(stage, top, program) === inputs)
      cache.set(subject, inputs, text);
  };
  return { text, keep };
}
