import { installPrograms } from '../programs/pinned';
import { PROGRAMS_FILE } from '../programs/pinned-list';

export function programs(): void {
  installPrograms('.');
  console.log(`Installed the programs of ${PROGRAMS_FILE}. keelson finds them by itself. For other commands:`);
  console.log('  export PATH="$PWD/.programs/bin:$PATH"');
}
