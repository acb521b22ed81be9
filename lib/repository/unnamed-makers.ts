import { posix } from 'node:path';
import type { Texts } from '../io/source/texts';
import type { Ref } from '../model/kubernetes/ref';
import { isNeverRun, isSetAside } from '../model/text/unused-paths';
import { wordsOf } from '../pipeline/rules/gaps';
import { APPLIES, hasReleaseFor, ONLY_CRDS, withCommandsOnOneLine } from './instructions';
import { INSTALLERS, isSetUpFile } from './outside-git';

// The files that may make an object without having its name.

const NAMESPACES_OF_TERRAFORM = /"kubernetes_namespace\w*"[^}]*?\bname *= *([a-z]|"[^"]*\$\{)/;
const NAMESPACES_OF_FOLDERS = /\b(\w+)="?\$\(basename [^]{0,600}?\bcreate (namespace|ns) "?\$\{?\1\b/;
/** Projects are applied before the root, also from a chart that makes up their names. */
const TEMPLATE_OF_PROJECT = /^kind: *AppProject\b[^]{0,80}?\bname:.*\{\{/m;
const APPLIED_SECRETS =
  /(?<=\b(?:apply|create)\b.{0,80} (?:-f|-k|--filename)[ =]["']?)(?!\w+:)[-\w./]*secret[-\w./]*/gi;

const ALL_SECRETS = /(^|\/)\.?secrets(\/?|\.ya?ml)$/;

export function unnamedMakerOf(ref: Ref, applied: ReadonlySet<string>, texts: Texts): string | undefined {
  if (ref.kind === 'Namespace')
    return (
      texts.find(NAMESPACES_OF_TERRAFORM)[0] ??
      texts.find(NAMESPACES_OF_FOLDERS).find(() => texts.folders.some((one) => posix.basename(one) === ref.name))
    );
  if (ref.kind === 'AppProject')
    return texts.find(TEMPLATE_OF_PROJECT).find((file) => !applied.has(file) && !isSetAside(file));
  if (ref.kind !== 'Service') return undefined;
  return [...texts.all].find(
    ([file, text]) => INSTALLERS.test(file) && !ONLY_CRDS.test(file) && !applied.has(file) && hasReleaseFor(ref, text),
  )?.[0];
}

/** A script or a guide that applies a file which is kept out of Git, and which may have this Secret. */
export function applierOfAbsentSecret({ name = '', namespace = '' }: Ref, texts: Texts): string | undefined {
  const isInGit = (path: string): boolean => {
    const tail = `/${path.replace(/^(\.{0,2}\/)+|\/$/g, '')}`;
    return [...texts.all.keys(), ...texts.folders].some((one) => `/${one}`.endsWith(tail));
  };
  const mayHaveIt = (path: string): boolean =>
    ALL_SECRETS.test(path) || wordsOf(`${name} ${namespace}`).some((word) => word.length > 3 && path.includes(word));
  return texts
    .find(APPLIES)
    .filter((file) => (isSetUpFile(file) || /^readme/i.test(file)) && !isNeverRun(file))
    .find((file) =>
      withCommandsOnOneLine(texts.all.get(file) ?? '')
        .match(APPLIED_SECRETS)
        ?.some((path) => mayHaveIt(path) && !isInGit(path)),
    );
}
