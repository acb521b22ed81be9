import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isWorkspaceOf } from '../../lib/io/programs/installation';
import { scratch } from '../support/files';

test.each([
  [['infra'], 'infra', true],
  [['./infra/'], 'infra', true],
  [{ packages: ['teams/*'] }, 'teams/ops', true],
  [['teams/*'], 'teams/ops/a-clone', false],
  [['!infra'], 'a-clone', false],
  [['**'], '../a-clone', false],
  [undefined, 'infra', false],
])('with the workspaces %j, the programs of %s are trusted: %s', (workspaces, folder, isTrusted) => {
  const root = scratch();
  writeFileSync(join(root, 'package.json'), `\ufeff${JSON.stringify({ workspaces })}`);
  expect(isWorkspaceOf(root, join(root, folder))).toBe(isTrusted);
});
