import { renameSync, writeFileSync } from 'node:fs';

/** An interruption leaves the old file whole. */
export function replaceFile(file: string, text: string): void {
  writeFileSync(`${file}.new`, text);
  renameSync(`${file}.new`, file);
}
