import { type Manifest, textAt } from './manifest';
import type { Ref } from './ref';

// The Traefik middlewares that an Ingress names in its annotation.

const ANNOTATION = 'traefik.ingress.kubernetes.io/router.middlewares';
export const MIDDLEWARES_FIELD = ['metadata', 'annotations', ANNOTATION];

const itemsOf = ({ kind, metadata }: Manifest): string[] =>
  kind === 'Ingress' ? (textAt(metadata.annotations, ANNOTATION)?.split(',') ?? []).map((item) => item.trim()) : [];

/** Each is written as `nameInTraefik` gives it. */
export const middlewaresOf = (manifest: Manifest): string[] =>
  itemsOf(manifest).flatMap((item) => /^([-a-z\d]+)@kubernetescrd$/.exec(item)?.[1] ?? []);

/** Traefik looks for these among the middlewares of its Ingress provider, which has none. */
export const middlewaresWithoutProvider = (manifest: Manifest): string[] =>
  itemsOf(manifest).filter((item) => /^[-a-z\d]+$/.test(item));

export const isMiddleware = ({ group, kind, name }: Ref): boolean =>
  kind === 'Middleware' && group.startsWith('traefik.') && name !== undefined;

export const nameInTraefik = ({ namespace = '', name = '' }: Ref): string =>
  `${namespace}-${name}`.replaceAll('.', '-');
