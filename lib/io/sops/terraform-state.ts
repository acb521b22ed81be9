import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { refuse } from '../../model/findings/finding';
import { at } from '../../model/kubernetes/manifest';
import { parseJson } from '../../model/text/yaml-reader';

export function isTerraformState(file: string): boolean {
  return file.endsWith('.tfstate');
}

export function refuseWhileLocked(root: string, file: string): void {
  const lock = join(dirname(file), `.${basename(file)}.lock.info`);
  if (!isTerraformState(file) || !existsSync(join(root, lock))) return;
  const message = 'Terraform is using this state.';
  refuse('state-in-use', { origin: { path: '', file } }, message, `Wait for it. If it was killed, delete ${lock}.`);
}

/** Why `next` is no later version of `previous`, if it is not. */
export function breakInHistory(previous: Buffer, next: Buffer): string | undefined {
  const [before, after] = [previous, next].map((bytes) => parseJson(bytes.toString()));
  if (at(before, 'lineage') === undefined) return undefined;
  if (at(after, 'lineage') === undefined) return 'It is not a whole Terraform state.';
  if (at(after, 'lineage') !== at(before, 'lineage'))
    return 'Terraform started it afresh, without the encrypted state.';
  return Number(at(after, 'serial')) < Number(at(before, 'serial'))
    ? 'It is older than the encrypted state.'
    : undefined;
}
