// Which keys of a chart's values its templates range over, however they reach them.

import { actionsOf, textOf, type Action, type Pipeline, type Term } from './go-template';
import { below, type KeyTree } from './value-keys';

export interface Template {
  readonly text: string;
  /** What `.Values` is in it. */
  readonly values: KeyTree;
}

/** A key that an expression may stand for, or hold under the fields `inside` of a `dict`. */
interface Source {
  readonly node: KeyTree;
  readonly inside: readonly string[];
}

interface Scope {
  readonly values: KeyTree;
  readonly dot: readonly Source[];
  readonly variables: Map<string, readonly Source[]>;
  /** The named templates that have led here. */
  readonly callers: readonly string[];
}

/** The functions whose result has the keys of their arguments. */
const KEEPS_KEYS =
  /^(default|coalesce|or|ternary|required|omit|keys|values|sortAlpha|(must)?(merge\w*|deepCopy|uniq))$/i;
const MAX_CALL_DEPTH = 4;

function field(sources: readonly Source[], key: string | undefined): Source[] {
  return sources.flatMap(({ node, inside }) => {
    if (inside.length > 0) return inside[0] === key ? { node, inside: inside.slice(1) } : [];
    const inner = key === undefined ? undefined : below(node, key);
    return inner ? { node: inner, inside } : [];
  });
}

class RangeFinder {
  readonly ranged = new Set<KeyTree>();
  /** The actions that follow each `define`. */
  private readonly named = new Map<string, readonly Action[]>();

  constructor(templates: readonly Template[]) {
    const parsed = templates.map(({ text, values }) => ({ actions: actionsOf(text), values }));
    for (const { actions } of parsed)
      for (const [index, { keyword, pipeline }] of actions.entries())
        if (keyword === 'define') this.named.set(textOf(pipeline[0]?.[0]) ?? '', actions.slice(index + 1));
    for (const { actions, values } of parsed)
      this.walk(actions, { values, dot: [], variables: new Map(), callers: [] });
  }

  /** Stops at an `end` that closes nothing, which is that of the `define`. */
  private walk(actions: readonly Action[], start: Scope): void {
    const around: Scope[] = [];
    let scope: Scope | undefined = start;
    for (const { keyword, isElse, variables, reassigns, pipeline } of actions) {
      if (isElse || keyword === 'end') scope = around.pop();
      if (!scope) return;
      if (keyword === 'end') continue;
      const sources = this.pipeline(pipeline, scope);
      if (isElse || keyword !== '') {
        around.push(scope);
        const dot: readonly Source[] = keyword === 'with' ? sources : ['if', ''].includes(keyword) ? scope.dot : [];
        scope = { ...scope, dot, variables: new Map(scope.variables) };
      }
      if (keyword === 'range') for (const { node, inside } of sources) if (inside.length === 0) this.ranged.add(node);
      for (const name of variables) scope.variables.set(name, keyword === 'range' ? [] : sources);
      // After the block it may hold either value.
      for (const { variables: outer } of reassigns ? around : [])
        for (const name of variables) outer.set(name, [...new Set([...(outer.get(name) ?? []), ...sources])]);
    }
  }

  private pipeline(commands: Pipeline, scope: Scope): readonly Source[] {
    const piped = (before: readonly Source[], terms: readonly Term[]): readonly Source[] =>
      this.command(terms, before, scope);
    return commands.reduce(piped, []);
  }

  private command([head = '', ...terms]: readonly Term[], piped: readonly Source[], scope: Scope): readonly Source[] {
    if (typeof head !== 'string' || /^[$.]/.test(head)) return terms.length === 0 ? this.term(head, scope) : [];
    const given = terms.map((term) => this.term(term, scope));
    const all = [...new Set([...given.flat(), ...piped])];
    if (head === 'index' || head === 'get')
      return terms
        .slice(1)
        .map(textOf)
        .reduce(field, given[0] ?? []);
    if (head === 'dict')
      return given.flatMap((sources, index) =>
        sources.map(({ node, inside }) => ({ node, inside: [textOf(terms[index - 1]) ?? '', ...inside] })),
      );
    if (head === 'include' || head === 'template') this.call(textOf(terms[0]) ?? '', all, scope);
    return KEEPS_KEYS.test(head) ? all : [];
  }

  private term(term: Term, scope: Scope): readonly Source[] {
    if (typeof term !== 'string') return this.pipeline(term, scope);
    if (!/^[$.]/.test(term)) return [];
    const [variable = '', ...keys] = term.replace(/\.$/, '').split('.');
    // Whatever stands before it, as in `.context.Values`, is the chart's root.
    const values = keys.indexOf('Values');
    const start = variable === '' ? scope.dot : (scope.variables.get(variable) ?? []);
    return keys.slice(values + 1).reduce(field, values < 0 ? start : [{ node: scope.values, inside: [] }]);
  }

  private call(name: string, dot: readonly Source[], { values, callers }: Scope): void {
    if (dot.length === 0 || callers.includes(name) || callers.length >= MAX_CALL_DEPTH) return;
    this.walk(this.named.get(name) ?? [], {
      values,
      dot,
      variables: new Map([['$', dot]]),
      callers: [...callers, name],
    });
  }
}

/** Takes the templates of a chart and its subcharts together, because they share their named templates. */
export function rangedKeys(templates: readonly Template[]): ReadonlySet<KeyTree> {
  return new RangeFinder(templates).ranged;
}
