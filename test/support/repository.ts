// Checks repositories that need no outside program.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { toYamlDocuments } from '../../lib/model/text/yaml-text';
import { checkRepository } from '../../lib/workflows/check';
import { application, folder, type Fixture } from '../lab/repository';
import { scratch } from './files';

export function write(files: Fixture) {
  const root = scratch();
  for (const [path, content = ''] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof content === 'string' ? content : toYamlDocuments(content));
  }
  return root;
}

export async function check(files: Fixture) {
  const root = write({ 'root.yaml': [application('root', 0, [folder('apps')])], ...files });
  const { findings, unchecked, objects } = await checkRepository(join(root, 'root.yaml'), { root });
  return {
    objects,
    codes: findings.map(({ severity, code }) => `${severity} ${code}`),
    said: findings.map(({ message, fix }) => `${message} ${fix}`).join('\n'),
    unchecked: unchecked.map(({ what }) => what),
  };
}

/** As a bare "keelson check" does, which searches for the entries. */
export async function search(files: Fixture, path = '') {
  const root = write(files);
  const report = await checkRepository(join(root, path), { root });
  return { ...report, codes: report.findings.map(({ severity, code }) => `${severity} ${code}`) };
}

export const oneApp = (objects: object[], ...more: object[]): Fixture => ({
  'apps/all.yaml': [application('shop', 0, [folder('shop'), ...more])],
  'shop/all.yaml': objects,
});
