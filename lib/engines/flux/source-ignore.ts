import ignore from 'ignore';
import type { PlacedUnit } from '../../model/cluster/stages';
import { filesInUse } from '../../pipeline/rules/copied-folders';

export const IGNORE_FILE = '.sourceignore';

/** What Flux leaves out of a source that has no rule of its own. */
export const DEFAULT_RULES = [
  ...['jpg', 'jpeg', 'gif', 'png', 'wmv', 'flv', 'tar.gz', 'zip'].map((extension) => `*.${extension}`),
  ...['.github/', '.circleci/', '.travis.yml', '.gitlab-ci.yml', 'appveyor.yml', '.drone.yml', 'cloudbuild.yaml'],
  ...['codeship-services.yml', 'codeship-steps.yml', '.goreleaser.yml', '.sops.yaml', '.flux.yaml'],
];

/** The file that keeps what the unit needs and Flux would leave out, by its path in the cluster's folder. */
export function sourceIgnoreOf(unit: PlacedUnit): [path: string, text: string][] {
  const used = filesInUse(unit);
  const defaults = used.length > 0 ? ignore({ ignorecase: false }).add(DEFAULT_RULES) : undefined;
  const rules = used.filter((path) => defaults?.ignores(path)).map((path) => `!/${path.replace(/[*?[\\]/g, '\\$&')}\n`);
  return rules.length > 0 ? [[`${unit.name}/${IGNORE_FILE}`, rules.sort().join('')]] : [];
}
