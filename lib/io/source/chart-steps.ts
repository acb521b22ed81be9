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
function withTargets(patch: string, target: unknown): { patch: string; target: Values }[] {
  if (isRecord(target)) return [{ patch, target }];
  const documents = collecting([], () => readGoYaml(patch, { path: '' })) ?? [];
  return documents.filter(isRecord).map((document) => {
    const [name, namespace] = ['name', 'namespace'].map((field) => exactly(textAt(document, 'metadata', field)));
    return { patch: JSON.stringify(document), target: { kind: exactly(textAt(document, 'kind')), name, namespace } };
  });
}

const asPatch = (replicas: unknown): Values => ({
  patch: JSON.stringify([{ op: 'add', path: '/spec/replicas', value: at(replicas, 'count') }]),
  target: { kind: 'Deployment|StatefulSet|ReplicaSet', name: exactly(textAt(replicas, 'name')) },
});

/** For a release in the namespace `home`. Undefined if it changes nothing. */
export function chartStepOf({ whole, directory }: Staged, home: string, repository: Repository): Values | undefined {
  const textOf = (path: string): string =>
    collecting([], () => repository.text(portablePath(repository.root, resolve(directory, path)))) ?? '';
  const patchOf = (entry: unknown): string => {
    if (typeof entry === 'string') return /\n|^\{/.test(entry) ? entry : textOf(entry);
    const path = textAt(entry, 'path');
    return path === undefined ? (textAt(entry, 'patch') ?? '') : textOf(path);
  };
  const patchesIn = (field: string): Values[] =>
    listAt(whole, field)
      .flatMap((entry) => withTargets(patchOf(entry), at(entry, 'target')))
      // A template often leaves the release's namespace out.
      .map(({ patch, target }) => ({ patch, target: target.namespace === home ? omit(target, 'namespace') : target }));
  const step = {
    ...Object.fromEntries(STEP_FIELDS.map((field) => [field, whole[field]])),
    patches: ['patchesStrategicMerge', 'patches'].flatMap(patchesIn),
    latePatches: [...patchesIn('patchesJson6902'), ...listAt(whole, 'replicas').map(asPatch)],
    leftOut: LEFT_OUT.filter((field) => listAt(whole, field).length > 0),
  };
  const set = Object.entries<unknown>(step).filter(([, value]) => value && Object.keys(value).length > 0);
  return set.length > 0 ? Object.fromEntries(set) : undefined;
}
