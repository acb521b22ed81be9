import { existsSync } from 'node:fs';
import { APP_CONFIG } from '../model/formats/file-names';
import { type PromoteOptions, promoteVersions } from '../workflows/promote';
import { diff } from './diff';

export async function promote(names: readonly string[], options: PromoteOptions): Promise<void> {
  const { file, to } = options;
  const promotions = await promoteVersions(names, options);
  for (const { name, before, after } of promotions)
    console.log(
      before === after
        ? `${file}: ${to} has ${name} ${after} already`
        : `${file}: ${to}: ${name} ${before ?? '(none)'} -> ${after}`,
    );
  if (promotions.every(({ before, after }) => before === after) || !existsSync(APP_CONFIG)) return;
  console.log();
  await diff(undefined, { format: 'text' });
  console.log('\nNext: run "keelson synth", then commit and push.');
}
