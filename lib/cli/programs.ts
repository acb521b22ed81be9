import { installPrograms, USE_PROGRAMS } from '../io/programs/pinned';
import { PROGRAMS_FILE } from '../io/programs/pinned-list';

export function programs(): void {
  installPrograms('.');
  console.log(`Installed the programs of ${PROGRAMS_FILE}. keelson finds them by itself. For other commands:`);
  console.log(`  ${USE_PROGRAMS}`);
}
