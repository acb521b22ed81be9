import fs, { cpSync, mkdirSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { closeStaging, stagingIn } from '../../lib/io/tree/staging';
import { applySteps } from '../../lib/io/tree/transaction';
import { planTree } from '../../lib/io/tree/tree';
import { writeTree } from '../../lib/io/tree/tree-writer';
import type { Files } from '../../lib/model/cluster/result';
import { readTree, scratch } from '../support/files';
import { SEED } from '../support/strings';

/** Looks at each file by itself, and stages no folder. */
const writeFileByFile: typeof writeTree = (outdir, clusters, isUntouched) => {
  const { steps, changes } = planTree(outdir, clusters, isUntouched);
  const staging = stagingIn(outdir);
  applySteps(outdir, staging, steps);
  closeStaging(staging);
  return changes;
};

const files = fc
  .subarray(['a', 'elm/a', 'unit/b'])
  .chain((paths) =>
    fc.tuple(...paths.map((path) => fc.tuple(fc.constant(path), fc.constantFrom('one', 'one', 'two')))),
  );
const tree = fc
  .tuple(fc.subarray(['oak', 'ash']), fc.constantFrom<string[]>([], ['eu'], ['eu/elm'], ['eu/elm', 'eu/fir']))
  .chain((groups) => fc.tuple(...groups.flat().map((directory) => fc.tuple(fc.constant(directory), files))))
  .map((entries) => new Map<string, Files>(entries.map(([directory, content]) => [directory, new Map(content)])));
const strays = fc.subarray(['eu', 'eu/fir', 'oak/a', 'oak/mine', 'ash/unit', 'ash/.keelson.json'], { maxLength: 1 });

test('whole folders are staged or passed over with the same result as file by file', () => {
  const seen = new Set<string>();
  const property = fc.property(tree, tree, strays, fc.boolean(), (before, changed, planted, isRepeat) => {
    const after = isRepeat ? before : changed;
    const [quick, plain] = [writeTree, writeFileByFile].map((write) => {
      const outdir = scratch();
      writeFileByFile(outdir, before, () => false);
      for (const path of planted) {
        try {
          mkdirSync(dirname(join(outdir, path)), { recursive: true });
          writeFileSync(join(outdir, path), 'mine');
        } catch {
          // A folder is there.
        }
      }
      let result: unknown;
      try {
        const { written, deleted } = write(outdir, after, (directory) => directory === 'ash' && !after.has('ash'));
        result = [written.toSorted(), deleted.toSorted()];
        seen.add(written.length > 0 ? 'written' : 'unchanged');
      } catch (thrown) {
        result = String(thrown).replaceAll(outdir, '');
        seen.add('refused');
      }
      return [result, readTree(outdir), readdirSync(outdir, { recursive: true }).sort()];
    });
    expect(quick).toEqual(plain);
  });
  fc.assert(property, { seed: SEED, numRuns: 250 });
  expect([...seen].sort()).toEqual(['refused', 'unchanged', 'written']);
});

test('a new folder is not put behind a link', () => {
  const [outdir, outside] = [scratch(), scratch()];
  symlinkSync(outside, join(outdir, 'eu'));
  expect(() => writeTree(outdir, new Map([['eu/elm', new Map([['a', '']])]]), () => false)).toThrow(
    'eu was not generated',
  );
  expect(readdirSync(outside)).toEqual([]);
});

test('what a killed synth left goes with a later one, and what a running one holds stays', () => {
  const outdir = scratch();
  for (const name of ['killed', 'running']) mkdirSync(join(outdir, `.keelson-staging-${name}`));
  utimesSync(join(outdir, '.keelson-staging-killed'), 1000, 1000);
  writeTree(outdir, new Map([['oak', new Map()]]), () => false);
  expect(readdirSync(outdir)).toEqual(['.keelson-staging-running', 'oak']);
});

test('wherever a synth is killed, the next one finishes the tree', () => {
  const version = (text: string, ...paths: string[]) => new Map([['oak', new Map(paths.map((path) => [path, text]))]]);
  const [before, after] = [version('one', 'a', 'old/b'), version('two', 'a', 'new/c')];
  const [outdir, killed] = [scratch(), [] as string[]];
  writeTree(outdir, before, () => false);
  // What a kill leaves is what is on the disk just before each rename.
  const { renameSync } = fs;
  const spy = jest.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
    killed.push(scratch());
    cpSync(outdir, killed.at(-1)!, { recursive: true });
    renameSync(from, to);
  });
  writeTree(outdir, after, () => false);
  spy.mockRestore();
  expect(killed.length).toBeGreaterThan(3);
  for (const wanted of [before, after]) {
    const clean = scratch();
    writeTree(clean, wanted, () => false);
    for (const state of killed) {
      const copy = scratch();
      cpSync(state, copy, { recursive: true });
      writeTree(copy, wanted, () => false);
      expect(readTree(join(copy, 'oak'))).toEqual(readTree(join(clean, 'oak')));
    }
  }
});
