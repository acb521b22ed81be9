import { type Manifest, textAt } from './manifest';
import type { Ref } from './ref';

// The Traefik middlewares that an Ingress names in its annotation.

const ANNOTATION = 'traefik.ingress.kubernetes.io/router.middlewares';
export const MIDDLEWARES_FIELD = ['metadata', 'annotations', ANNOTATION];

/** Each is written as `nameInTraefik` gives it. */
export function middlewaresOf({ kind, metadata }: Manifest): string[] {
  const items = kind === 'Ingress' ? (textAt(metadata.annotations, ANNOTATION)?.split(',') ?? []) : [];
  return items.flatMap((item) => /^\s*([-a-z\d]+)@kubernetescrd\s*$/.exec(item)?.[1] ?? []);
}

export const isMiddleware = ({ group, kind, name }: Ref): boolean =>
  kind === 'Middleware' && group.startsWith('traefik.') && name !== undefined;

export const nameInTraefik = ({ namespace = '', name = '' }: Ref): string =>
  `${namespace}-${name}`.replaceAll('.', '-');
