import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';
import { remember } from '../memo';

// Kubernetes, Helm and kustomize read YAML with Go parsers, which take more spellings for a number or a time than either
// YAML version does (0X1F, 1_0.5, 2031-1-2). The emitter quotes any string that one of its types would resolve.
const LOOKS_LIKE_A_NUMBER = new Type('tag:keelson:number-like', {
  kind: 'scalar',
  resolve: (text: string) => /^([-+]?[._]*(e[-+]?)?\d[-+\d_.:,a-fox tz]*|[-+]?[._]+|=)$/i.test(text),
});

const SCHEMA = DEFAULT_SCHEMA.extend({ implicit: [LOOKS_LIKE_A_NUMBER] });

/** What `toYaml` gives, without its shortcut. */
export function dumpYaml(value: unknown): string {
  return dump(value, { schema: SCHEMA, lineWidth: -1, noRefs: true, quotingType: '"' });
}

// js-yaml spends its time on how to quote each scalar, and a fleet repeats a few hundred of them. So each is asked
// about once, and only the indentation is done here. A document with anything unusual goes to js-yaml whole.

/** Too long for "false", and no number starts like it. */
const NAME_OR_PATH = /^(?:[a-z]{2}|\.\/)[\w./-]{4,}$/;
/** Even with every character escaped, a key this short needs no "? " before it. */
const LONGEST_SCALAR = 160;
const scalars = new Map<string | number | boolean | null, string>();

function scalarText(value: string | number | boolean | null): string | undefined {
  if (typeof value === 'string') {
    if (value.length > LONGEST_SCALAR) return undefined;
    if (NAME_OR_PATH.test(value)) return value;
    if (value.includes('\n')) return undefined;
  }
  return scalars.get(value) ?? remember(scalars, value, dumpYaml([value]).slice(2, -1));
}

/** `lead` stands between a key and a list or map that is not empty; `space` between a key and anything else. */
function nodeText(value: unknown, newLine: string, lead: string, space: string): string | undefined {
  if (typeof value !== 'object' || value === null) {
    const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
    // A Map takes -0 for 0.
    const text = (isScalar || value === null) && !Object.is(value, -0) ? scalarText(value) : undefined;
    return text && space + text;
  }
  const deeper = `${newLine}  `;
  let text = '';
  if (Array.isArray(value)) {
    for (const item of value as unknown[]) {
      const child = nodeText(item ?? null, deeper, '', '');
      if (child === undefined) return undefined;
      text += `${text ? newLine : lead}- ${child}`;
    }
    return text || `${space}[]`;
  }
  if (value.constructor !== Object) return undefined;
  for (const key in value) {
    const field = (value as Record<string, unknown>)[key];
    if (field === undefined) continue;
    const name = scalarText(key);
    const child = nodeText(field, deeper, deeper, ' ');
    if (name === undefined || child === undefined) return undefined;
    text += `${text ? newLine : lead}${name}:${child}`;
  }
  return text || `${space}{}`;
}

/** The one YAML emitter. Its output reads the same under YAML 1.1, YAML 1.2 and the Go parsers. */
export function toYaml(value: unknown): string {
  const text = typeof value === 'object' ? nodeText(value, '\n', '', '') : undefined;
  return text === undefined ? dumpYaml(value) : `${text}\n`;
}

export function toYamlDocuments(documents: readonly unknown[]): string {
  return documents.map(toYaml).join('---\n');
}
