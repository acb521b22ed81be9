import { driftOf } from '../../lib/workflows/live/drift';

const manifest = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'a', namespace: 'shop' },
  data: { a: 'none' },
};
const live = { ...manifest, data: { a: 'Zq81xk2' } };

function drift(answer: { status: number; body: object }, { object = {}, isRecreated = false }) {
  const applied = {
    manifest,
    object: { manifest, origin: { path: 'oak' }, ...object },
    unit: { policy: {} },
    isRecreated,
  };
  return driftOf(applied as any, 'shop', new Set(), { get: async () => live, send: async () => answer } as any);
}

test('a release with values from the cluster is not compared, so no secret of it shows', async () => {
  const accepted = { status: 200, body: manifest };
  const source = { release: { name: 'web' } };
  expect(JSON.stringify(await drift(accepted, { object: { source } }))).toContain('Zq81xk2');
  expect(await drift(accepted, { object: { source, doubt: 'hidden' } })).toEqual({
    unchecked: { what: 'the objects of Helm release "web"', why: 'hidden' },
  });
});

test('recreating an object gets round an immutable field, but not round a webhook', async () => {
  const refused = (status: number, message: string) => drift({ status, body: { message } }, { isRecreated: true });
  expect(await refused(422, 'data: field is immutable')).toMatchObject({
    change: { lines: [expect.stringContaining('creates it again')] },
  });
  expect(await refused(403, 'admission webhook "a" denied the request')).toMatchObject({
    refusal: { code: 'admission-policy' },
  });
});
