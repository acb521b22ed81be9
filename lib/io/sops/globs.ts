import expand from 'brace-expansion';
import toRegExp from 'glob-to-regexp';

/** The globs without braces that a glob stands for. As in Terraform's `fileset`, braces may hold a single choice. */
export function alternativesOf(glob: string): string[] {
  const single = /\{([^{},]*)\}/;
  let simple = glob;
  while (single.test(simple)) simple = simple.replace(single, '$1');
  return expand(simple);
}

/** A regular expression for any of these globs, which means the same to JavaScript and to sops. */
export function regexOf(globs: readonly string[]): string {
  const sources = globs.map((glob) =>
    toRegExp(glob, { extended: true, globstar: true })
      .source.slice(1, -1)
      .replaceAll('[\\!', '[^')
      .replaceAll('[\\^', '[^'),
  );
  return `^(${[...new Set(sources)].join('|')})$`;
}
