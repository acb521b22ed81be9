// The API server stores a StorageClass without its empty `parameters`. Each later apply then counts as a change to that
// immutable field, and is refused.

import { isKind, isRecord, type Manifest } from './manifest';
import { STORAGE_API } from './ref';

export function hasEmptyParameters(manifest: Manifest): boolean {
  const { parameters } = manifest;
  return isRecord(parameters) && Object.keys(parameters).length === 0 && isKind(manifest, STORAGE_API, 'StorageClass');
}

export function withoutEmptyParameters(manifest: Manifest): Manifest {
  if (!hasEmptyParameters(manifest)) return manifest;
  const { parameters: _empty, ...rest } = manifest;
  return rest;
}
