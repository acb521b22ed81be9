import { posix } from 'node:path';
import { isSetAside } from '../../model/text/unused-paths';
import type { Texts } from './texts';
import { resolvePath } from './tree';

const MIN_PATHS = 3;
const MIN_SHARE = 0.8;

/** The subfolder that is a copy of the repository at `url`, because it has nearly all the paths that are read there. */
export function copyOf(url: string, texts: Texts): string | undefined {
  const { repository, all, folders } = texts;
  const files = [...all].filter(([file, text]) => /\.ya?ml$/.test(file) && text.includes(url));
  const named = files.flatMap(([, text]) => text.match(/(?<=^[- ]*path: *["']?)[.\w][-.\w/]*(?=["']?\s)/gm) ?? []);
  const paths = [...new Set(named.map((path) => resolvePath('.', path)))].filter((path) => path !== '.');
  const isCopy = (folder: string): boolean =>
    paths.filter((path) => repository.kindOf(posix.join(folder, path)) === 'folder').length >= paths.length * MIN_SHARE;
  // The syncs are a part of the copy.
  const around = folders.filter(
    (folder) => !isSetAside(`${folder}/`) && files.some(([file]) => file.startsWith(`${folder}/`)),
  );
  // A folder that syncs name from the top of this repository is a part of it.
  const isOwn = (folder: string): boolean =>
    [...all.values()].some((text) => text.includes(`path: ./${folder}`) || text.includes(`path: ${folder}/`));
  return paths.length >= MIN_PATHS ? around.find((folder) => isCopy(folder) && !isOwn(folder)) : undefined;
}
