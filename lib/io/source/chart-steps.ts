import { resolve } from 'node:path';
import { collecting } from '../../model/findings/finding';
import { STEP_FIELDS } from '../../model/kubernetes/kustomization-fields';
import { at, isRecord, listAt, omit, textAt, type Values } from '../../model/kubernetes/manifest';
import { portablePath } from '../../model/text/paths';
import { readGoYaml } from '../../model/text/yaml-go';
import type { Staged } from './stage';
import type { Repository } from './tree';

// What a kustomization does to the objects of a chart, in a form that needs no file and no other object.

/** These may read the kustomization's other objects. */
const LEFT_OUT = ['replacements', 'transformers', 'vars'];

const exactly = (name = ''): string => name.replace(/[^-\w]/g, '\\$&');

/** Without a target, kustomize fails on a patch that is meant for an object outside the chart. */
function withTargets(patch: string, target: unknown): Values[] {
  // A chart's objects may not have their namespace yet.
  if (isRecord(target)) return [{ patch, target: omit(target, 'namespace') }];
  const documents = collecting([], () => readGoYaml(patch, { path: '' })) ?? [];
  return documents.filter(isRecord).map((document) => ({
    patch: JSON.stringify(document),
    target: { kind: exactly(textAt(document, 'kind')), name: exactly(textAt(document, 'metadata', 'name')) },
  }));
}

const asPatch = (replicas: unknown): Values => ({
  patch: JSON.stringify([{ op: 'add', path: '/spec/replicas', value: at(replicas, 'count') }]),
  target: { kind: 'Deployment|StatefulSet|ReplicaSet', name: exactly(textAt(replicas, 'name')) },
});

/** Undefined if it changes nothing. */
export function chartStepOf({ whole, directory }: Staged, repository: Repository): Values | undefined {
  const textOf = (path: string): string =>
    collecting([], () => repository.text(portablePath(repository.root, resolve(directory, path)))) ?? '';
  const patchesIn = (entry: unknown): Values[] => {
    if (typeof entry === 'string') return withTargets(/\n|^\{/.test(entry) ? entry : textOf(entry), undefined);
    const path = textAt(entry, 'path');
    return withTargets(path === undefined ? (textAt(entry, 'patch') ?? '') : textOf(path), at(entry, 'target'));
  };
  const step = {
    ...Object.fromEntries(STEP_FIELDS.map((field) => [field, whole[field]])),
    patches: [
      ...['patchesStrategicMerge', 'patches', 'patchesJson6902'].flatMap((field) =>
        listAt(whole, field).flatMap(patchesIn),
      ),
      ...listAt(whole, 'replicas').map(asPatch),
    ],
    leftOut: LEFT_OUT.filter((field) => listAt(whole, field).length > 0),
  };
  const set = Object.entries<unknown>(step).filter(([, value]) => value && Object.keys(value).length > 0);
  return set.length > 0 ? Object.fromEntries(set) : undefined;
}
