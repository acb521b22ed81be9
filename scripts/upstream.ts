import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { loadAll } from 'js-yaml';

/** A file of the upstream data: one folder per chart, with `crds.yaml`, `values.yaml` and `objects.yaml`. */
export function upstreamFile(chart: string, file: string): string {
  const root = process.env.KEELSON_UPSTREAM ?? resolve(__dirname, '../../shared/upstream');
  if (!existsSync(root)) throw new Error(`No upstream data at ${root}. Set KEELSON_UPSTREAM; see docs/testing.md.`);
  return join(root, chart, file);
}

export function upstreamDocuments(chart: string, file: string): unknown[] {
  const path = upstreamFile(chart, file);
  return existsSync(path) ? loadAll(readFileSync(path, 'utf8')).filter(Boolean) : [];
}
