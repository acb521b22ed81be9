import { shortHash } from './names';

// Stand-ins for what Git does not say. Each is a valid name, and can be told from a real one by its prefix.

export const MADE_UP = /made-up-[\da-f]{6}/g;

export const madeUp = (what: string): string => `made-up-${shortHash(what).slice(0, 6)}`;

export const isMadeUp = (value: unknown): boolean => JSON.stringify(value ?? null).search(MADE_UP) >= 0;
