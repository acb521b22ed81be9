import { renameSync, writeFileSync } from 'node:fs';

/** An interruption leaves the old file whole. */
export function replaceFile(file: string, content: string | Uint8Array): void {
  const temporary = `${file}.${process.pid}.new`;
  writeFileSync(temporary, content);
  renameSync(temporary, file);
}
