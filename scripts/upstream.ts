import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { loadAll } from 'js-yaml';

export const PULLED_UPSTREAM = resolve(__dirname, '../.lab/upstream');

/** A file of the upstream data: one folder per chart, with `crds.yaml`, `values.yaml` and `objects.yaml`. */
export function upstreamFile(chart: string, file: string): string {
  const root = process.env.KEELSON_UPSTREAM ?? PULLED_UPSTREAM;
  if (!existsSync(root)) throw new Error(`There is no upstream data at ${root}. Run "npm run pretest:e2e".`);
  return join(root, chart, file);
}

export function upstreamDocuments(chart: string, file: string): unknown[] {
  const path = upstreamFile(chart, file);
  return existsSync(path) ? loadAll(readFileSync(path, 'utf8')).filter(Boolean) : [];
}
