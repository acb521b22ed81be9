import { importer as argo } from '../../lib/engines/argo/import/importer';
import { importer as flux } from '../../lib/engines/flux/import/importer';
import { reviewAdoption } from '../../lib/workflows/adopt/review';
import { application, configMap, kustomization, object } from '../lab/repository';

const precious = configMap('precious', 'shop');

/** What the review says about one sync, whose new folder is empty. */
async function review(importer: any, live: any[], owner: any = {}, prunes = true) {
  const [sync] = live;
  const unit = { name: 'a', objects: [], releases: [], unread: [], policy: { prunes } };
  const target: any = { owners: [{ sync, unit, ...owner }] };
  const objects: any = {
    get: async ({ kind, name }: any) => live.find((one) => one.kind === kind && one.metadata.name === name),
    isNamespaced: async () => true,
  };
  const course: any = { members: [], live, isWhole: true };
  const { dangers, remarks } = await reviewAdoption('oak', target, course, objects, importer, undefined);
  return [...dangers.map(({ message }) => message), ...remarks].join('\n');
}

const tracking = (prune: boolean) => ({
  ...kustomization('a', { prune }),
  status: { inventory: { entries: [{ id: 'shop_precious__ConfigMap' }] } },
});

test('an object is safe only if neither the live sync nor the new one prunes', async () => {
  expect(await review(flux, [tracking(true), precious], {}, false)).toContain('would delete ConfigMap shop/precious');
  expect(await review(flux, [tracking(false), precious], {}, true)).toContain('would delete ConfigMap shop/precious');
  expect(await review(flux, [tracking(false), precious], {}, false)).toMatch(/^ConfigMap shop\/precious stays/);
  const status = { resources: [{ kind: 'ConfigMap', namespace: 'shop', name: 'precious' }] };
  const pruning = { ...application('a', 0, [], { syncPolicy: { automated: { prune: true } } }), status };
  expect(await review(argo, [pruning, precious], {}, false)).toContain('would delete');
});

test('an object that this cluster lacks is gone already, unless its sync is for another cluster', async () => {
  expect(await review(flux, [tracking(true)])).toBe('');
  expect(await review(flux, [tracking(true)], { isRemote: true })).toContain('would delete ConfigMap shop/precious');
});

test('an ApplicationSet would delete the Applications that it owns', async () => {
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'teams', 'argocd', { metadata: { uid: '1' } });
  const red = object('argoproj.io/v1alpha1', 'Application', 'red', 'argocd', {
    metadata: { ownerReferences: [{ uid: '1' }] },
  });
  expect(await review(argo, [set, red, application('other', 0, [])])).toBe(
    'ApplicationSet argocd/teams would delete Application argocd/red, which the new tree does not have.',
  );
});
