import { posix } from 'node:path';
import { filesBelow, type Repository } from '../../io/source/tree';
import { mapSourceAddressesIn } from '../../model/git/addresses';

/** What stays YAML lies below this folder, so that no old sync finds a part of its folder there and prunes the rest. */
export const YAML_FOLDER = 'yaml';

/** The files that a new project takes from the old repository, or gets in their place. */
export class ImportedFiles {
  readonly all = new Map<string, Uint8Array>();

  constructor(private readonly repository: Repository) {}

  bytesOf(file: string): Buffer {
    return this.repository.bytes(file);
  }

  /** `rewrite` is for the addresses in a text. An encrypted file stays byte for byte. */
  private put(path: string, file: string, rewrite: (text: string) => string): void {
    const bytes = this.bytesOf(file);
    const text = bytes.toString('latin1');
    this.all.set(path, text.includes('ENC[') ? bytes : Buffer.from(mapSourceAddressesIn(text, rewrite), 'latin1'));
  }

  /** Gives its path in the project. */
  copy(file: string, rewrite: (text: string) => string = String): string {
    this.put(posix.join(YAML_FOLDER, file), file, rewrite);
    return posix.join(YAML_FOLDER, file);
  }

  copyFolder(folder: string): string {
    for (const file of filesBelow(this.repository, folder)) this.copy(file);
    return posix.join(YAML_FOLDER, folder);
  }

  /** For a sync that stays as it is, and finds its files where they were. */
  carry(paths: readonly string[], rewrite: (text: string) => string): void {
    for (const file of paths.flatMap((path) =>
      this.repository.kindOf(path) === 'folder'
        ? filesBelow(this.repository, path)
        : this.repository.kindOf(path) === 'file'
          ? path
          : [],
    ))
      this.put(file, file, rewrite);
  }

  /** Clusters share a file if they would write the same. Gives its path. */
  write(unit: string, cluster: string, name: string, content: string | Uint8Array): string {
    const [bytes, shared] = [Buffer.from(content), posix.join(YAML_FOLDER, 'units', unit, name)];
    const path = bytes.equals(this.all.get(shared) ?? bytes)
      ? shared
      : posix.join(YAML_FOLDER, 'units', `${unit}.${cluster}`, name);
    this.all.set(path, bytes);
    return path;
  }
}
