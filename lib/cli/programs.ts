import { installPrograms } from '../io/programs/pinned';
import { PROGRAMS_FILE } from '../io/programs/pinned-list';
import { PROGRAMS_FOLDER } from '../model/formats/file-names';

export const USE_PROGRAMS = `export PATH="$PWD/${PROGRAMS_FOLDER}/bin:$PATH"`;

export function programs(): void {
  installPrograms('.');
  console.log(`Installed the programs of ${PROGRAMS_FILE}. keelson finds them by itself. For other commands:`);
  console.log(`  ${USE_PROGRAMS}`);
}
