import { posix } from 'node:path';
import type { Texts } from '../io/source/texts';
import { at, mergeValues, type Values } from '../model/kubernetes/manifest';
import { madeUp } from '../model/text/made-up';
import { isWithin } from '../model/text/paths';
import { type Action, actionsOf, type Term } from '../pipeline/charts/go-template';

// The values that a root chart leaves to whoever installs it, such as Terraform or a script.

const wordsOf = (term: Term): string[] => (typeof term === 'string' ? [term] : term.flat().flatMap(wordsOf));

const pathsIn = ({ pipeline }: Action): string[] =>
  wordsOf(pipeline).flatMap((word) => /^\$?\.Values\.(.+)/.exec(word)?.[1] ?? []);

/** It writes a value as text, with nothing to take its place. */
const printsPlainly = ({ keyword, variables, pipeline }: Action): boolean =>
  !keyword && variables.length === 0 && wordsOf(pipeline).every((word) => /^([$.].*|s?quote|required|".*)$/.test(word));

/** A stand-in for each value that the templates print as it is, and that has no default. */
export function openValues(chart: string, defaults: Values | undefined, texts: Texts): Values {
  const actions = [...texts.all].flatMap(([file, text]) =>
    isWithin(posix.join(chart, 'templates'), file) ? actionsOf(text) : [],
  );
  const tested = new Set(actions.filter(({ keyword }) => keyword).flatMap(pathsIn));
  const open = actions
    .filter(printsPlainly)
    .flatMap(pathsIn)
    .filter((path) => !tested.has(path) && (at(defaults, ...path.split('.')) ?? '') === '');
  return mergeValues(
    ...open.map(
      (path) => path.split('.').reduceRight<unknown>((inner, key) => ({ [key]: inner }), madeUp(path)) as Values,
    ),
  );
}
