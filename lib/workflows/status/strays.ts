// Tells of objects that a release has created, and that no later upgrade will delete.

import { ENGINES } from '../../engines';
import type { LiveObjects } from '../../io/kubernetes/live-objects';
import type { ClusterOutput } from '../../model/cluster/result';
import { collectingLater, type Finding, type Unchecked, warning } from '../../model/findings/finding';
import { isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';
import { counted } from '../../model/text/markup';
import { isGuardedKind } from '../../pipeline/guard/inventory';
import { kubectlFor, typeOf } from './kubectl';

const WHAT = 'what failed Helm upgrades have left';

/** `declared` are the keys of the objects that the next upgrade takes over. */
export async function reviewStrays(
  objects: LiveObjects,
  { name, engine: title, kubeContext = '' }: ClusterOutput,
  declared: ReadonlySet<string> = new Set(),
): Promise<{ warnings: Finding[]; unchecked: Unchecked[] }> {
  const [engine, failures] = [ENGINES.find((one) => one.title === title), [] as Finding[]];
  const search = engine?.straysIn?.(objects);
  const { strays = [], unlisted = [] } = (search && (await collectingLater(failures, search))) ?? {};
  const warnings = strays
    .filter(({ live }) => !declared.has(refKey(refOf(live))))
    .map(({ release, live }) =>
      warning(
        'stray-object',
        { origin: { path: name }, manifest: live },
        `${describeObject(live)} was created by ${describeObject(release)}, but is not in its deployed version. A failed upgrade leaves such objects, and Helm will not delete them.`,
        `${isHarmlessKind(refOf(live)) && !isGuardedKind(refOf(live)) ? 'To delete it' : 'Deleting it may delete data. If you need none of that'}, run: ${kubectlFor(live, kubeContext, 'delete', typeOf(live), live.metadata.name)}`,
      ),
    );
  const gaps = [
    ...failures.map(({ message }) => message),
    ...(unlisted.length > 0
      ? [`${counted(unlisted.length, 'kind')} could not be listed, such as ${unlisted[0] ?? ''}`]
      : []),
  ];
  return { warnings, unchecked: gaps.map((why) => ({ what: WHAT, why })) };
}
