// The end of an adoption under Argo CD, where a parent may have come to own the status of its children.
import { handover } from '../../lib/engines/argo/import/handover';

const [RESPECT, SERVER_SIDE] = ['RespectIgnoreDifferences=true', 'ServerSideApply=true'];
const owning = (manager: string) => ({ manager, operation: 'Apply', fieldsV1: { 'f:spec': {}, 'f:status': {} } });
const app = (name: string, metadata: object = {}, more: object = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name, namespace: 'argocd', ...metadata },
  spec: { source: { path: name } },
  ...more,
});
const resources = [{ group: 'argoproj.io', kind: 'Application', namespace: 'argocd', name: 'team' }];
const root = (more: object = {}) => app('root', {}, { status: { resources }, ...more });
const syncing = (...syncOptions: string[]) => ({ operation: { sync: { syncOptions } } });
const owned = app('team', { managedFields: [owning('argocd-controller'), owning('kubectl')] });

/** Only the root is a member. */
const next = (parent: any, child: any, isUndo = true) =>
  handover.next({
    members: [{ live: parent, wanted: parent, isUnit: true, isChosen: true }],
    live: [parent, child],
    isWhole: true,
    isUndo,
    isCurrent: () => true,
  });

test.each([true, false])('a child that did not move is freed too, from Argo CD alone (undo: %s)', (isUndo) => {
  const freed = app('team', {
    managedFields: [{ ...owning('argocd-controller'), fieldsV1: { 'f:spec': {} } }, owning('kubectl')],
  });
  expect(next(root(), owned, isUndo)).toMatchObject({ movesNothing: true });
  expect(next(root(), owned, isUndo)?.write).toEqual([freed]);
  expect(next(root(), freed)).toBeUndefined();
});

test("a parent with the user's own option keeps what it owns", () => {
  expect(next(root({ spec: { syncPolicy: { syncOptions: [RESPECT] } } }), owned)).toBeUndefined();
});

test('only a sync that may copy a status is waited for', () => {
  const waits = { says: expect.stringContaining('terminate-op') };
  const annotated = app('team', { annotations: { 'argocd.argoproj.io/sync-options': SERVER_SIDE } });
  expect(next(root(syncing(RESPECT, SERVER_SIDE)), owned)).toEqual(waits);
  expect(next(root(syncing(RESPECT)), annotated)).toEqual(waits);
  expect(next(root(syncing(RESPECT)), app('team'))).toBeUndefined();
  expect(next(app('leaf', {}, syncing(RESPECT, SERVER_SIDE)), app('team'))).toBeUndefined();
});
