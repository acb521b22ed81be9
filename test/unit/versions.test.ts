import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { Versions } from 'keelson';
import { parseVersions, withEnvironment, withVersion } from '../../lib/model/formats/versions';
import { promoteVersions } from '../../lib/workflows/promote';
import { folderWith } from '../support/files';
import { expectRefusal } from '../support/fleet';

const saved = (content: string | Buffer) => join(folderWith({ 'versions.yaml': content }), 'versions.yaml');

test('every version stays text', () => {
  const dev = Versions.read(
    saved('\ufeffdev:\r\n  a: 1.10\r\n  b: 010\r\n  c: 1e3 # why\r\n  d: "no"\r\nprod:\r\n'),
  ).of('dev');
  expect([...'abcd'].map((name) => dev.get(name))).toEqual(['1.10', '010', '1e3', 'no']);
  expect([dev.has('a'), dev.has('constructor')]).toEqual([true, false]);
});

test('what is missing is named, with the way to get it', () => {
  const versions = Versions.read(saved('dev:\n  shop: 1.0.0\nprod:\n'));
  expectRefusal(() => versions.of('prd'), 'missing-version', 'It has dev, prod');
  expectRefusal(() => versions.of('prod').get('shop'), 'missing-version', 'keelson promote shop --from dev --to prod');
  expectRefusal(() => Versions.read('absent.yaml'), 'unreadable-file', 'absent.yaml');
});

test.each([
  ['dev:\n  shop:\n', 'has no version'],
  ['dev:\n  shop: ~\n', 'has no version'],
  ['dev:\n  shop: { tag: 1 }\n', 'has no version'],
  ['dev:\n  shop:1.0\n', '"dev" is not a map'],
  ['dev:\n  a: 1\n  a: 2\n', 'unique'],
  ['dev:\n---\nprod:\n', 'more than one'],
  ['dev:\n<<<<<<< ours\n  a: 1\n=======\n  a: 2\n>>>>>>> theirs\n', 'conflict markers'],
])('%j is refused', (text, cause) => {
  expectRefusal(() => Versions.read(saved(text)), 'invalid-yaml', cause);
});

test.each([
  ['# Ours\rdev:\r  shop: 1\r', 1, 'carriage return'],
  ['dev:\n  shop:\u00a01\n', 2, 'Column 8 has a no-break space'],
  ['dev:\r\n\u00a0 shop: 1\r\n', 2, 'Column 1 has a no-break space'],
  ['dev:\n  shop: 1.2\u200b\n', 2, 'U+200B'],
])('what cannot be seen in %j is named', (text, line, cause) => {
  expect(expectRefusal(() => Versions.read(saved(text)), 'unreadable-file', cause).line).toBe(line);
});

test('a comment may have any space', () => {
  expect(Versions.read(saved('dev:\n  shop: 1 # why\u00a0?\n')).of('dev').get('shop')).toBe('1');
});

test.each([
  ['prod:\n    shop:   1.9   # why\n\n# end\n', "prod:\n    shop:   '1.10'   # why\n\n# end\n"],
  ['prod:\r\n  shop: "1.9"\r\n', 'prod:\r\n  shop: "1.10"\r\n'],
  ['prod:\r\n    a: 1 # why\r\n# next\r\nb:\r\n', "prod:\r\n    a: 1 # why\r\n    shop: '1.10'\r\n# next\r\nb:\r\n"],
  ['prod: # empty\nb:\n', "prod: # empty\n  shop: '1.10'\nb:\n"],
  ['prod:', "prod:\n  shop: '1.10'"],
  ['prod: {}\n', "prod: { shop: '1.10' }\n"],
  ['prod: { a: 1 }\n', "prod: { shop: '1.10', a: 1 }\n"],
  ['dev: &dev\n  shop: 1\nprod:\n  <<: *dev\n', "dev: &dev\n  shop: 1\nprod:\n  <<: *dev\n  shop: '1.10'\n"],
  ['dev:\n  shop: &v 1\nprod:\n  shop: *v\n', "dev:\n  shop: &v 1\nprod:\n  shop: '1.10'\n"],
])('a promotion changes nothing else in %j', (before, after) => {
  expect(withVersion(before, 'f', 'prod', 'shop', '1.10')).toBe(after);
});

test.each(['prod: &all\n  shop: 1\nother: *all\n', 'dev: &all\n  shop: 1\nprod: *all\n'])(
  'one that would move another environment is refused: %j',
  (text) => {
    expectRefusal(() => withVersion(text, 'f', 'prod', 'shop', '2'), 'unsupported', 'anchor');
  },
);

test('any text comes back as it went in', () => {
  const word = fc.string({ minLength: 1 }).filter((text) => /^\S/.test(text) && !/^(~|null|<<)$/.test(text));
  const property = fc.property(word, word, (name, version) => {
    const text = withEnvironment(withVersion('dev:\n', 'f', 'dev', name, version), 'f', 'prod');
    expect([...parseVersions(text, 'f').values()].map((names) => [...names])).toEqual(Array(2).fill([[name, version]]));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('promote writes all names or none, and keeps a byte-order mark', async () => {
  const text = '\ufeffdev:\n  a: v2\n  b: v2\nprod:\n  a: v1\n';
  const options = { file: saved(text), from: 'dev', to: 'prod' };
  await expect(promoteVersions(['a', 'c'], options)).rejects.toThrow('Choose from a, b');
  expect(readFileSync(options.file, 'utf8')).toBe(text);
  expect(await promoteVersions(['a', 'b'], options)).toEqual([
    { name: 'a', before: 'v1', after: 'v2' },
    { name: 'b', after: 'v2' },
  ]);
  expect(readFileSync(options.file, 'utf8')).toBe('\ufeffdev:\n  a: v2\n  b: v2\nprod:\n  a: v2\n  b: v2\n');
});
