import { Token } from 'cdktf';
import fc from 'fast-check';
import { HelmRelease, SecretValue, Unit } from 'keelson';
import { parse } from 'yaml';
import { toYaml } from '../../lib/model/text/yaml-text';
import { inertYaml } from '../../lib/terraform/text';
import { argoCluster, chart, expectRefusal, object, synth } from '../support/fleet';
import { anyString, isCommittable, sampleStrings, SEED } from '../support/strings';

// The Go parsers and Terraform itself judge the same strings in test/e2e/text.test.ts.

test.each(['1.1', '1.2'] as const)('any string survives the emitter, read as YAML %s', (version) => {
  fc.assert(
    fc.property(anyString, anyString, (key, text) => {
      const value = { [`k${key}`]: text, list: [text, { text }] };
      expect(parse(toYaml(value), { version })).toEqual(value);
    }),
    { seed: SEED, numRuns: 2000 },
  );
});

test('any string survives as ASCII in which Terraform and Helm find nothing to evaluate', () => {
  fc.assert(
    fc.property(anyString, (text) => {
      const written = inertYaml({ text });
      expect(written).not.toMatch(/[^\n -~]|[$%]\{|<no value>/);
      expect(parse(written)).toEqual({ text });
    }),
    { seed: SEED, numRuns: 2000 },
  );
});

test('any string, and a null, survive from a construct to the files', () => {
  const texts = sampleStrings(300).filter(isCommittable);
  const { fleet, cluster } = argoCluster();
  const unit = new Unit(cluster, 'app', { namespace: 'app' });
  object(unit, 'v1', 'ConfigMap', 'c', { data: { ...texts } });
  new HelmRelease(unit, 'web', { chart: chart(), values: { texts, limits: { cpu: null } } });
  const result = synth(fleet);
  expect(result.find('ConfigMap', 'c').data).toEqual({ ...texts });
  expect(parse(result.find('Application', 'app').spec.sources[0].helm.values)).toEqual({
    texts,
    limits: { cpu: null },
  });
});

const unknown = { toString: () => 'x', resolve: () => 'x', creationStack: [] };

test.each([
  ['a Terraform string', `https://${Token.asString(unknown)}`, 'terraform-token'],
  ['a Terraform number', Token.asNumber(unknown), 'terraform-token'],
  ['a Terraform number in a string', `port ${Token.asNumber(unknown)}`, 'terraform-token'],
  ['a Terraform list of numbers', Token.asNumberList(unknown), 'terraform-token'],
  ['a Terraform list', Token.asList(unknown), 'terraform-token'],
  ['a SecretValue', SecretValue.fromVariable('x'), 'secret-in-git'],
  ['half a character', '\ud83d', 'invalid-value'],
  ['NaN', NaN, 'invalid-value'],
])('%s cannot be committed, in an object or in values', (_, url, code) => {
  for (const add of [
    (unit: Unit) => object(unit, 'v1', 'ConfigMap', 'c', { data: { url } }),
    (unit: Unit) => new HelmRelease(unit, 'web', { chart: chart(), values: { url } }),
  ]) {
    const { fleet, cluster } = argoCluster();
    add(new Unit(cluster, 'app', { namespace: 'app' }));
    expectRefusal(fleet, code);
  }
});

test('a SecretValue cannot slip into a string', () => {
  expectRefusal(() => `${SecretValue.fromVariable('x')}`, 'secret-in-git', 'BootstrapSecret');
});

test.each(['007F', '0085', '009F', 'FFFF'])('U+%s, which kustomize would lose, is refused', (code) => {
  const { fleet, cluster } = argoCluster();
  const data = { text: `a${String.fromCharCode(parseInt(code, 16))}b` };
  object(new Unit(cluster, 'app', { namespace: 'app' }), 'v1', 'ConfigMap', 'c', { data });
  expectRefusal(fleet, 'invalid-value', 'data.text', `U+${code}`, 'binaryData');
});
