// Changes that a commit does not bring to the cluster, because Terraform owns them.

import { groupBy } from '../../model/collections';
import { warning, type Finding } from '../../model/findings/finding';
import type { PlanRecord } from '../../model/formats/plan-record';
import { describeRef, refFromKey } from '../../model/kubernetes/ref';

/** Such as "creates Secret shop/login". */
export function deploySteps(before: PlanRecord, after: PlanRecord): string[] {
  const only = (a: PlanRecord, b: PlanRecord): string[] =>
    a.secrets.filter((key) => !b.secrets.includes(key)).map((key) => describeRef(refFromKey(key)));
  const changed = Object.entries(after.deployed ?? {})
    .filter(([what, digest]) => (before.deployed?.[what] ?? digest) !== digest)
    .map(([what]) => what);
  return [
    ...only(after, before).map((what) => `creates ${what}`),
    ...changed.map((what) => `updates ${what}`),
    ...only(before, after).map((what) => `deletes ${what}`),
  ];
}

/** One finding for all the clusters that need the same steps. */
export function deployFindings(steps: ReadonlyMap<string, readonly string[]>): Finding[] {
  const pending = [...steps].filter(([, list]) => list.length > 0);
  return [...groupBy(pending, ([, list]) => list.join(', '))].map(([what, members]) => {
    const names = members.map(([name]) => name);
    const when = /(creates|updates) Secret/.test(what) ? ' before you push this' : '';
    const message = `This change needs cdktf deploy on: ${names.join(', ')}. Terraform ${what}.`;
    const fix = `Run "cdktf deploy ${names.join(' ')}"${when}. Without Terraform, run "keelson bootstrap --no-terraform" for each.`;
    return warning('needs-deploy', { origin: { path: names.length === 1 ? members[0][0] : '' } }, message, fix);
  });
}
