import { posix } from 'node:path';
import type { Texts } from '../io/source/texts';
import type { ReleaseSpec } from '../model/cluster/spec';
import { at, isRecord, mergeValues, type Values } from '../model/kubernetes/manifest';
import { isMadeUp, madeUp } from '../model/text/made-up';
import { isWithin } from '../model/text/paths';
import { type Action, actionsOf, type Term } from '../pipeline/charts/go-template';

// The values that a root chart leaves to whoever installs it, such as Terraform or a script.

const wordsOf = (term: Term): string[] => (typeof term === 'string' ? [term] : term.flat().flatMap(wordsOf));

const pathsIn = ({ pipeline }: Action): string[] =>
  wordsOf(pipeline).flatMap((word) => /^\$?\.Values\.(.+)/.exec(word)?.[1] ?? []);

/** It writes a value as text, with nothing to take its place. */
const printsPlainly = ({ keyword, variables, pipeline }: Action): boolean =>
  !keyword &&
  variables.length === 0 &&
  wordsOf(pipeline).every((word) => /^([$.].*|s?quote|required|n?indent|b64enc|trim|\d+|".*)$/.test(word));

const isUnset = (value: unknown): boolean => value === '' || (typeof value === 'string' && isMadeUp(value));

/** The paths of the values that these actions use with no test or default, and that `known` leaves empty. */
function unsetIn(actions: readonly Action[], known: Values | undefined, uses: (action: Action) => boolean): string[] {
  const tested = new Set(actions.filter(({ keyword }) => keyword).flatMap(pathsIn));
  return actions
    .filter(uses)
    .flatMap(pathsIn)
    .filter((path) => !tested.has(path) && isUnset(at(known, ...path.split('.')) ?? ''));
}

const templatesOf = (chart: string, texts: Texts): [string, string][] =>
  [...texts.all].filter(([file]) => isWithin(posix.join(chart, 'templates'), file));

/** The templates that cannot do without a value which `known` lacks. */
export function openTemplates(chart: string, known: Values, texts: Texts): string[] {
  const hasNoDefault = ({ pipeline }: Action): boolean => !wordsOf(pipeline).includes('default');
  return templatesOf(chart, texts).flatMap(([file, text]) =>
    unsetIn(actionsOf(text), known, hasNoDefault).length > 0 ? file : [],
  );
}

/** A stand-in for each value that the templates print as it is, and that has no default. */
export function openValues(chart: string, defaults: Values | undefined, texts: Texts): Values {
  const actions = templatesOf(chart, texts).flatMap(([, text]) => actionsOf(text));
  const open = unsetIn(actions, defaults, printsPlainly);
  return mergeValues(
    ...open.map(
      (path) => path.split('.').reduceRight<unknown>((inner, key) => ({ [key]: inner }), madeUp(path)) as Values,
    ),
  );
}

/** All that is known of the values of a chart in the repository. */
export const knownValues = (folder: string, values: Values, texts: Texts): Values =>
  mergeValues(texts.documentsIn(posix.join(folder, 'values.yaml')).find(isRecord), values);

/** One template that fails without an encrypted value would otherwise hide all the others. */
export function withStandIns(release: ReleaseSpec, texts: Texts): ReleaseSpec {
  const { hasHiddenValues, local: { folder } = {}, values } = release;
  return hasHiddenValues && folder !== undefined
    ? { ...release, values: mergeValues(values, openValues(folder, knownValues(folder, values, texts), texts)) }
    : release;
}
