import { PROGRAMS_FOLDER } from '../model/file-names';
import { installPrograms } from '../programs/pinned';
import { PROGRAMS_FILE } from '../programs/pinned-list';

export const USE_PROGRAMS = `export PATH="$PWD/${PROGRAMS_FOLDER}/bin:$PATH"`;

export function programs(): void {
  installPrograms('.');
  console.log(`Installed the programs of ${PROGRAMS_FILE}. keelson finds them by itself. For other commands:`);
  console.log(`  ${USE_PROGRAMS}`);
}
