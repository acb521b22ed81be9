import { type Dialect, renderTemplates } from '../../../io/programs/go-templates';
import { at, type Manifest, mapTexts, textAt, textsAt, type Values } from '../../../model/kubernetes/manifest';

// The two kinds of template in an ApplicationSet: Go's, and the older one with plain names.

/** `isCertain`: Argo CD fails too, whatever the parameters. */
export class TemplateError extends Error {
  constructor(
    message: string,
    readonly isCertain: boolean,
    readonly lacksHelm = false,
  ) {
    super(message);
  }
}

/** With the keys of nested maps joined by dots, as the older templates and all selectors see them. */
export function flattened(values: Values, prefix = ''): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) =>
      typeof value === 'object' && value !== null
        ? Object.entries(flattened(value as Values, `${prefix}${key}.`))
        : [[prefix + key, String(value)]],
    ),
  );
}

/** Argo CD leaves a name that it does not know as it is. */
function withNames(text: string, parameters: Values): string {
  return text.replace(/\{\{(.*?)\}\}/g, (whole, name: string) => textAt(parameters, name.trim()) ?? whole);
}

export class Templates {
  readonly isGo: boolean;
  private readonly dialect: Dialect;

  constructor({ spec }: Manifest) {
    this.isGo = at(spec, 'goTemplate') === true;
    const isStrict = textsAt(spec, 'goTemplateOptions').includes('missingkey=error');
    this.dialect = { delimiters: ['{{', '}}'], isStrict, slugLength: 50 };
  }

  /** Nested parameters, in the form that these templates take. */
  shaped(parameters: Values): Values {
    return this.isGo ? parameters : flattened(parameters);
  }

  /** Fills in each text of the template, once for each set of parameters. */
  async render(template: unknown, all: readonly Values[]): Promise<unknown[]> {
    if (!this.isGo) return all.map((parameters) => mapTexts(template, (text) => withNames(text, parameters)));
    const found = new Set<string>();
    mapTexts(template, (text) => (text.includes('{{') && found.add(text), text));
    const texts = [...found];
    const results = await renderTemplates(
      all.flatMap((parameters) => texts.map((text) => [text, parameters] as const)),
      this.dialect,
    );
    if ('failure' in results) {
      const isSyntax = /not defined|unexpected|unclosed|unterminated|bad character|missing value/.test(results.failure);
      throw new TemplateError(results.failure, isSyntax, results.isMissing);
    }
    return all.map((_, index) =>
      mapTexts(template, (text) =>
        found.has(text) ? (results[index * texts.length + texts.indexOf(text)] ?? '') : text,
      ),
    );
  }
}
