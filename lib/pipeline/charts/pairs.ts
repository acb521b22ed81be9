import { groupBy } from '../../model/collections';
import { collecting } from '../../model/findings/finding';
import { at } from '../../model/kubernetes/manifest';
import { readGoYaml } from '../../model/text/yaml-go';
import type { RenderedDocument } from './masks';

// Finds each object of one render in a second render. A template may print its objects in another order each time.

/** The text that Helm prints for one template. */
export interface Part {
  readonly template: string;
  readonly text: string;
}

type Printed = Omit<RenderedDocument, 'again'>;

const documentsIn = ({ template, text }: Part): Printed[] =>
  readGoYaml(text, { path: '', file: template }).map((document) => ({ template, document }));

const keyOf = ({ template, text }: Part): string => `${template} ${text.trim()}`;
const kindOf = ({ template, document }: Printed): string => JSON.stringify([template, at(document, 'kind')]);
const nameOf = (one: Printed): string =>
  kindOf(one) + JSON.stringify(['namespace', 'name'].map((field) => at(one.document, 'metadata', field)));

/** An object with a generated name is paired with the next one of its kind that is left over. */
export function pairedDocuments(first: readonly Part[], second: readonly Part[]): RenderedDocument[] {
  const [inFirst, inSecond] = [new Set(first.map(keyOf)), new Set(second.map(keyOf))];
  const parts = first.map((part) => ({ isSame: inSecond.has(keyOf(part)), documents: documentsIn(part) }));
  const changed = parts.flatMap(({ isSame, documents }) => (isSame ? [] : documents));
  let others = second.flatMap((part) =>
    inFirst.has(keyOf(part)) ? [] : (collecting([], () => documentsIn(part)) ?? []),
  );
  const twins = new Map<Printed, Printed>();
  for (const idOf of [nameOf, kindOf]) {
    const waiting = groupBy(others, idOf);
    for (const one of changed.filter((each) => !twins.has(each))) {
      const twin = waiting.get(idOf(one))?.shift();
      if (twin) twins.set(one, twin);
    }
    others = [...waiting.values()].flat();
  }
  return parts.flatMap(({ documents }) =>
    documents.map((one) => ({ ...one, again: (twins.get(one) ?? one).document })),
  );
}
