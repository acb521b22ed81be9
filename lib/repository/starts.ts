import { posix } from 'node:path';
import picomatch from 'picomatch';
import { ENGINES } from '../engines/index';
import { FileOrigin } from '../io/source/file-origin';
import { sourcePath } from '../io/source/sources';
import { reachable } from '../model/collections';
import { collecting, type Finding, warning } from '../model/findings/finding';
import { PLAN_FILE } from '../model/formats/plan-record';
import { repositoryIdentity } from '../model/git/git-url';
import { listAt, textAt } from '../model/kubernetes/manifest';
import { isWithin } from '../model/text/paths';
import { isSetAside } from '../model/text/unused-paths';
import { readGoYaml } from '../model/text/yaml-go';
import type { OpenRepository } from './open';

// The folders at which the engine's own objects say that a cluster starts.

const ROOT_FILE = 'flux-system/gotk-sync.yaml';
const PATCHES_START = /\/spec\/(values\/instance\/)?sync\/path\b/;

/** A folder under "clusters" that the clusters share. */
export const NO_CLUSTER = /(^|\/)(_[^/]*|base|common|shared|components?|templates?|tmpl)(\/|$)/;

/** An artifact may be made of a subfolder, and a variable may stand for the name of the cluster. */
function foldersLike(path: string, file: string, { repository, texts, mentions }: OpenRepository): string[] {
  if (path !== '.' && repository.kindOf(path) === 'folder') return [path];
  // Each cluster patches its own path into a root that they share.
  if (file.endsWith(ROOT_FILE))
    return [posix.dirname(posix.dirname(file))].filter(
      (folder) => !NO_CLUSTER.test(folder) || mentions.includersOf(folder).length === 0,
    );
  const glob = path.replace(/\$\{[^}]*\}|\{\{.*?\}\}/g, '*');
  return /\w/.test(glob)
    ? texts.folders
        .filter((folder) => picomatch.isMatch(folder, [glob, `**/${glob}`]))
        .filter((folder) => !isSetAside(`${folder}/`) && !NO_CLUSTER.test(folder))
    : [];
}

/** An overlay may patch its cluster's path into a FluxInstance, or into the values that make one. */
function patchedStarts({ texts, repository }: OpenRepository): string[] {
  return texts
    .find(PATCHES_START)
    .filter((file) => !isSetAside(file) && /\.ya?ml$/.test(file))
    .flatMap((file) => texts.documentsIn(file))
    .flatMap((own) => [
      own,
      ...listAt(own, 'patches').flatMap(
        (one) => collecting([], () => readGoYaml(textAt(one, 'patch') ?? '', { path: '' })) ?? [],
      ),
    ])
    .flatMap((operations) => listAt(operations))
    .flatMap((one) => (PATCHES_START.test(textAt(one, 'path') ?? '') ? sourcePath(textAt(one, 'value')) : []))
    .filter((folder) => folder !== '.' && repository.kindOf(folder) === 'folder');
}

export function declaredStarts(opened: OpenRepository): string[] {
  const { texts, repository } = opened;
  const written = texts.folders.filter(
    (folder) => !isSetAside(`${folder}/`) && repository.kindOf(posix.join(folder, PLAN_FILE)) === 'file',
  );
  const started = ENGINES.flatMap((engine) =>
    (engine.startOf ? texts.find(engine.syncText) : [])
      .filter((file) => /\.ya?ml$/.test(file) && !isSetAside(file))
      .flatMap((file) =>
        texts
          .documentsIn(file)
          .flatMap((document) => engine.startOf?.(document) ?? [])
          .flatMap((path) => foldersLike(sourcePath(path), file, opened)),
      ),
  );
  const addressesIn = (file: string): string[] =>
    texts
      .documentsIn(file)
      .flatMap((one) => (textAt(one, 'kind') === 'GitRepository' ? (textAt(one, 'spec', 'url') ?? []) : []))
      .map(repositoryIdentity);
  const own = [...texts.all.keys()].filter((file) => file.endsWith(ROOT_FILE)).flatMap(addressesIn);
  // The folder of an app's own repository may have the same name as one here.
  const hasOwnSource = (file: string): boolean =>
    addressesIn(file).some((one) => own.length === 0 || own.includes(one));
  // A root of any name lies beside its source or in Flux's folder, and applies its own file.
  const renamed = texts
    .find(/^kind: *(GitRepository|Kustomization)\b/m)
    .filter((file) => /\.ya?ml$/.test(file) && !isSetAside(file))
    .filter((file) => /gotk-sync\.yaml$|\/flux-system\/[^/]+$/.test(file) || hasOwnSource(file))
    .flatMap((file) =>
      texts
        .documentsIn(file)
        .flatMap((one) => textAt(one, 'spec', 'path') ?? [])
        .map((path) => sourcePath(path))
        .filter((folder) => folder !== '.' && isWithin(folder, file)),
    )
    .filter((folder) => !started.some((start) => isWithin(start, folder)));
  const starts = [...new Set([...written, ...started, ...renamed])];
  // By themselves the patches may name only some of the clusters, and would hide the others.
  if (starts.length > 0) return [...new Set([...starts, ...patchedStarts(opened)])];
  // The only cluster of a repository counts, even if it is called "example".
  const bootstrapped = [...texts.all.keys()].flatMap((file) =>
    /^clusters\/[^/]+\/flux-system\/gotk-sync\.yaml$/.test(file) ? posix.dirname(posix.dirname(file)) : [],
  );
  return bootstrapped.length === 1 && opened.mentions.includersOf(bootstrapped.join()).length === 0 ? bootstrapped : [];
}

/** A cluster's folder was copied, and its root still names the other one. */
export function misdirectedRoots(scope: string, { texts, mentions, repository }: OpenRepository): Finding[] {
  const isRoot = (file: string): boolean =>
    file.endsWith(`/${ROOT_FILE}`) && isWithin(scope, file) && !isSetAside(file);
  return [...texts.all.keys()].filter(isRoot).flatMap((file) => {
    const [own, other] = [file.slice(0, -ROOT_FILE.length - 1), mentions.foldersIn(file)[0]];
    if (other === undefined || other === own || !texts.all.has(`${other}/${ROOT_FILE}`)) return [];
    const message = `The root of ${repository.display(own)} has the path of ${repository.display(other)}, so its cluster would get the objects of that one.`;
    return warning(
      'invalid-field',
      { origin: new FileOrigin('', repository, file) },
      message,
      'Correct "spec.path", or delete the folder.',
    );
  });
}

/** For a folder that only looks like a cluster's. */
export function whyNotStarted(
  path: string,
  starts: readonly string[],
  { repository, mentions }: OpenRepository,
): string | undefined {
  const isBootstrapped = (folder: string): boolean => repository.kindOf(posix.join(folder, ROOT_FILE)) === 'file';
  const sibling = starts.find((start) => posix.dirname(start) === posix.dirname(path) && isBootstrapped(start));
  const included = reachable([path], (one) => mentions.included.get(one) ?? []);
  const sharesRoot = [...included].some((file) => file.endsWith(ROOT_FILE));
  return sibling === undefined || sharesRoot || repository.kindOf(posix.join(path, 'flux-system'))
    ? undefined
    : `Flux is bootstrapped to ${repository.display(sibling)} but not to ${repository.display(path)}, which may be unused`;
}
