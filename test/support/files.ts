import { mkdirSync, writeFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Every file below a folder, by relative path. Latin-1 keeps each byte. */
export function readTree(
  folder: string,
  encoding: BufferEncoding = 'utf8',
  skip: string[] = [],
): Record<string, string> {
  return Object.fromEntries(
    readdirSync(folder)
      .filter((name) => !skip.includes(name))
      .sort()
      .flatMap((name) => {
        const path = join(folder, name);
        if (!statSync(path).isDirectory()) return [[name, readFileSync(path, encoding)]];
        return Object.entries(readTree(path, encoding, skip)).map(([inner, content]) => [`${name}/${inner}`, content]);
      }),
  );
}

/** The names of the texts that hold `secret`, plain or in base64 at any of its three alignments. */
export function leaks(texts: Record<string, string>, secret: string): string[] {
  const encodings = [0, 1, 2].map((shift) => Buffer.from(secret.slice(shift)).toString('base64').slice(0, -4));
  return Object.keys(texts).filter((name) => [secret, ...encodings].some((form) => texts[name].includes(form)));
}

const scratchFolders: string[] = [];
afterAll(() => scratchFolders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function scratch() {
  scratchFolders.push(mkdtempSync(join(tmpdir(), 'keelson-')));
  return scratchFolders.at(-1)!;
}

export function folderWith(files: Record<string, string | Buffer>) {
  const folder = scratch();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}
