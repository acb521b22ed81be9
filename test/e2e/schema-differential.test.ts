// Our verdict on mutated objects, compared with that of the API server.
import { readdirSync } from 'node:fs';
import { uniqueBy } from '../../lib/model/collections';
import { Schemas } from '../../lib/pipeline/schemas/schemas';
import { upstreamDocuments, upstreamFile } from '../../scripts/upstream';
import { startKube, type Kube } from '../lab/kube';
import { eventually, useLab } from '../lab/lab';
import { requestJson } from '../lab/tls';
import { mutants } from '../support/schema/mutations';
import { SAMPLES, WIDGET_CRD } from '../support/schema/samples';

const SEED = Number(process.env.KEELSON_SCHEMA_SEED ?? 1);
const COUNT = Number(process.env.KEELSON_SCHEMA_MUTATIONS ?? 4000);

const upstream = (file: string): any[] =>
  readdirSync(upstreamFile('', ''))
    .sort()
    .flatMap((chart) => upstreamDocuments(chart, file));
const UPSTREAM = upstream('objects.yaml');
// Most of upstream's objects are roles, whose long lists of verbs would crowd out all else.
const ORIGINALS = [...SAMPLES, ...uniqueBy(UPSTREAM, ({ kind }) => kind)];

const lab = useLab();
const schemas = new Schemas([WIDGET_CRD]);
const resources = new Map<string, Promise<any>>();
let kube: Kube;

/** What `kubectl apply --server-side --validate=strict --dry-run=server` would complain about. */
async function refusalOf(object: any): Promise<string | undefined> {
  const { apiVersion, kind, metadata } = object;
  const base = `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
  if (!resources.has(base)) resources.set(base, kube.get(base));
  const resource = (await resources.get(base))?.resources?.find(
    (found: any) => found.kind === kind && !found.name.includes('/'),
  );
  if (!resource) return 'The kind is not served.';
  if (typeof metadata.name !== 'string' || !metadata.name) return 'The object has no name.';
  const path = `${base}${resource.namespaced ? '/namespaces/default' : ''}/${resource.name}/${encodeURIComponent(metadata.name)}`;
  const headers = { authorization: `Bearer ${kube.token}`, 'content-type': 'application/apply-patch+yaml' };
  try {
    const answer = await requestJson(
      `${kube.server}${path}?dryRun=All&fieldManager=test&fieldValidation=Strict`,
      { method: 'PATCH', ca: kube.caCertificate, headers },
      { ...object, metadata: { ...metadata, namespace: undefined } },
    );
    return answer ? undefined : 'Not found.';
  } catch (error) {
    const refusal = /: (?:400|403|422|500) (.*)/s.exec(String(error));
    if (!refusal) throw error;
    return JSON.parse(refusal[1]).message;
  }
}

async function refusalsOf(objects: any[]) {
  const refusals: (string | undefined)[] = [];
  const queue = objects.entries();
  const work = async () => {
    for (const [index, object] of queue) refusals[index] = await refusalOf(object);
  };
  await Promise.all([work(), work(), work(), work()]);
  return refusals;
}

beforeAll(async () => {
  kube = await startKube(lab, 'judge');
  await kube.apply([...upstream('crds.yaml'), WIDGET_CRD]);
  await kube.crdsEstablished();
  await eventually('the account that pods run as', () =>
    kube.get('/api/v1/namespaces/default/serviceaccounts/default'),
  );
});

test('both accept the samples and all that the pinned charts render', async () => {
  const objects = [...SAMPLES, ...UPSTREAM];
  expect((await refusalsOf(objects)).filter(Boolean)).toEqual([]);
  expect(objects.flatMap((object) => schemas.check(object).problems)).toEqual([]);
});

test('we reject nothing that the server accepts, and at least 95% of what it rejects', async () => {
  const cases = mutants(ORIGINALS, COUNT, SEED);
  const refusals = await refusalsOf(cases.map(({ object }) => object));
  const results = cases.map(({ what, object }, index) => ({
    what,
    server: refusals[index],
    ours: schemas.check(object).problems[0]?.message,
  }));
  const rejected = results.filter(({ server }) => server);
  const missed = rejected.filter(({ ours }) => !ours);
  const share = 1 - missed.length / rejected.length;
  const file = lab.write('missed.txt', missed.map(({ what, server }) => `${what}: ${server}\n`).join(''));
  console.log(
    `Seed ${SEED}: the server rejected ${rejected.length} of ${cases.length} mutants. ` +
      `We caught ${rejected.length - missed.length}, or ${(share * 100).toFixed(1)}%. KEELSON_LAB_KEEP keeps the rest in ${file}`,
  );

  expect(results.filter(({ server, ours }) => ours && !server).map(({ what, ours }) => `${what}: ${ours}`)).toEqual([]);
  expect(rejected.length).toBeGreaterThan(COUNT / 4);
  expect(cases.length - rejected.length).toBeGreaterThan(COUNT / 10);
  expect(share).toBeGreaterThanOrEqual(0.95);
});
