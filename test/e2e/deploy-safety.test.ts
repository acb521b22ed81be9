// What doctor and the real Terraform do about a cluster that is not as the state and the code expect.
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { startKube, type Kube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { step, useLab } from '../lab/lab';
import { startSite, type Site } from '../lab/site';
import { parseDocuments } from '../support/fleet';

const lab = useLab();
const STATE = 'stacks/oak.tfstate';
let site: Site;
/** Runs the Flux that "flux install" installs, under a root of its own. */
let other: Kube;
let keys: { identity: string; recipient: string }[];

/** Terraform wraps its messages. */
const inOneLine = ({ status, output }: { status: number; output: string }) => ({
  status,
  output: output.replace(/\s+/g, ' '),
});
const says = (status: number, phrase: string) => ({ status, output: expect.stringContaining(phrase) });
const doctor = async () => inOneLine(await site.project.keelson('doctor', 'oak'));
const terraform = async (verb: string, allow = '') =>
  inOneLine(await site.project.terraform('oak', verb, '-auto-approve', '-input=false', `-var=keelson_allow=${allow}`));
const installedKeys = async () => (await site.kube.secret('flux-system', 'keelson-age'))?.['identity.agekey'];
const move = (from: string, to: string) => renameSync(join(site.project.dir, from), join(site.project.dir, to));
const releasesOn = (kube: Kube) => kube.kubectl(['get', 'secrets', '--all-namespaces', '-o', 'name']);

async function declare(recipient: string) {
  site.declare(
    '',
    `ageKey: { recipient: '${recipient}', privateKey: k.SecretValue.fromFile('${join(lab.dir, 'oak.agekey')}') }`,
  );
  await site.project.synthStacks();
}

/** Lets the context "oak" lead to this cluster. */
function connect(kube: Kube) {
  const config = readFileSync(kube.kubeconfig, 'utf8').replaceAll(`"${kube.name}"`, '"oak"');
  site.project.env.KUBECONFIG = lab.write('kubeconfig', config, 0o600);
}

beforeAll(async () => {
  [site, other] = await Promise.all([startSite(lab, 'flux'), startKube(lab, 'other')]);
  new Kubelet(lab, other);
  connect(site.kube);
  keys = (await Promise.all([1, 2].map(() => lab.run('age-keygen', [])))).map((identity) => ({
    identity,
    recipient: /age1\w+/.exec(identity)![0],
  }));
  lab.write('oak.agekey', keys[0].identity);
  await declare(keys[0].recipient);
  await site.push();
  await site.deploy();

  await other.apply(parseDocuments(await lab.run('flux', ['install', '--export'])).filter(Boolean));
  await other.crdsEstablished();
  const root = ['create', 'kustomization', 'everything', '--source=fleet', '--path=.', '--prune', '--export'];
  await other.apply(parseDocuments(await lab.run('flux', root)).filter(Boolean));
});

step('an age identity that is appended to the file is installed before the recipient changes', async () => {
  await declare(keys[1].recipient);
  expect(await doctor()).toMatchObject(says(1, `cannot decrypt what is encrypted to ${keys[1].recipient}`));

  await declare(keys[0].recipient);
  lab.write('oak.agekey', keys[0].identity + keys[1].identity);
  expect(await doctor()).toMatchObject(says(0, `add the identity of ${keys[1].recipient}`));
  await site.project.apply('oak');
  expect(await installedKeys()).toBe(keys[0].identity + keys[1].identity);
  await site.project.expectNoChanges('oak');

  await declare(keys[1].recipient);
  lab.write('oak.agekey', keys[1].identity);
  await site.project.apply('oak');
  expect(await installedKeys()).toBe(keys[1].identity);
  expect(site.project.read(STATE)).not.toContain('AGE-SECRET-KEY-1');
});

step('a clone without the state says so, and recovers when it is told that the state is lost', async () => {
  expect(await terraform('apply', 'lost-state')).toMatchObject(says(1, 'This state is not lost'));
  const before = await site.kube.identities('');
  move(STATE, 'lost.tfstate');
  expect(await doctor()).toMatchObject(says(1, 'this clone has no state'));
  expect(await terraform('apply')).toMatchObject(says(1, 'This clone has no state for "oak"'));

  expect(await terraform('apply', 'lost-state')).toMatchObject({ status: 0 });
  expect(await terraform('apply')).toMatchObject({ status: 0 });
  await site.project.expectNoChanges('oak');
  expect([await installedKeys(), await site.kube.identities('')]).toEqual([keys[1].identity, before]);
  expect(await doctor()).toMatchObject(says(0, 'has its age key'));
});

step('a destroy on the wrong cluster deletes nothing, there or in the state', async () => {
  const namesake = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'keelson-age', namespace: 'flux-system' } };
  const resources = () => JSON.parse(site.project.read(STATE)).resources;
  connect(other);
  // More than once, because Terraform walks its graph in no fixed order.
  for (const hasNamesake of [false, false, false, true]) {
    if (hasNamesake) await other.apply([namesake]);
    const before = [await releasesOn(other), site.project.read(STATE)];
    expect(await terraform('destroy')).toMatchObject(says(1, 'Check the kubeContext'));
    expect([await releasesOn(other), site.project.read(STATE)]).toEqual(before);
  }
  await other.kubectl(['delete', 'secret', 'keelson-age', '--namespace', 'flux-system']);

  connect(site.kube);
  expect(await terraform('destroy')).toMatchObject({ status: 0 });
  expect([await installedKeys(), resources()]).toEqual([undefined, []]);
});

step('a running engine and a root of any name are seen, and the engine is not downgraded', async () => {
  connect(other);
  const images = () => other.kubectl(['get', 'deployments', '--all-namespaces', '-o', 'jsonpath={..image}']);
  const before = await images();
  const [diagnosis, deploy] = [await doctor(), await terraform('apply')];
  expect(diagnosis).toMatchObject(says(1, 'runs Flux 2.8.8 in flux-system'));
  for (const outcome of [diagnosis, deploy]) {
    expect(outcome).toMatchObject(says(1, 'would downgrade source-controller from 1.8.5 to 1.8.2'));
    expect(outcome).toMatchObject(says(1, 'Kustomization flux-system/everything'));
  }
  expect(await images()).toBe(before);

  site.project.edit('clusters/index.ts', "'flux')", "'flux', { version: '2.8.8' })");
  await site.project.synthStacks();
  await other.kubectl(['delete', 'kustomization', 'everything', '--namespace', 'flux-system']);
  expect(await doctor()).toMatchObject({ status: 0 });
  expect(await terraform('apply')).toMatchObject({ status: 0 });
  const values = ['get', 'values', 'flux', '--namespace', 'flux-system', '--output', 'json'];
  const { sourceController } = JSON.parse(await lab.run('helm', [...values, '--kubeconfig', other.kubeconfig]));
  expect(before).toContain(`source-controller:${sourceController.tag}`);
});
