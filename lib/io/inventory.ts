import { existsSync, readFileSync } from 'node:fs';
import * as v from 'valibot';
import { aboutFile, messageOf, refuse } from '../model/findings/finding';
import { parseStored } from '../model/formats/stored';

export const INVENTORY_FILE = 'clusters/inventory.json';

const Stored = v.object({
  version: v.literal(1),
  clusters: v.array(
    v.object({
      name: v.string(),
      kubeContext: v.string(),
      labels: v.record(v.string(), v.string()),
      source: v.optional(v.string()),
    }),
  ),
});

export type StoredCluster = v.InferOutput<typeof Stored>['clusters'][number];

/** A cluster that `keelson cluster discover` found. */
export interface DiscoveredCluster {
  readonly name: string;
  readonly kubeContext: string;
  readonly labels: Readonly<Record<string, string>>;
}

export function readStoredClusters(file: string): StoredCluster[] {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (thrown) {
    const message = existsSync(file) ? `${messageOf(thrown)}.` : `The file ${file} does not exist.`;
    return refuse('unreadable-file', aboutFile(file), message, 'Run "keelson cluster discover".');
  }
  return parseStored(Stored, bytes, file, 'Each cluster needs a name, a kubeContext and labels whose values are text.')
    .clusters;
}

export function formatInventory(clusters: readonly StoredCluster[]): string {
  return `${JSON.stringify({ version: 1, clusters }, null, 2)}\n`;
}

/** Reads the committed inventory. A relative path starts at the project's folder. */
export function readInventory(file = INVENTORY_FILE): DiscoveredCluster[] {
  return readStoredClusters(file).map(({ name, kubeContext, labels }) => ({ name, kubeContext, labels }));
}
