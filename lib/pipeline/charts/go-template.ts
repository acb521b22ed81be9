// The actions of a Go template, read just far enough to follow a value through them.

/** A word, a string with its quotes, or what stands in parentheses. */
export type Term = string | Pipeline;
/** The commands between the "|", each as its terms. */
export type Pipeline = Term[][];

export interface Action {
  /** Such as `range` or `end`; empty if it has none. */
  readonly keyword: string;
  /** It starts with `else`. */
  readonly isElse: boolean;
  /** Those before ":=" or "=". */
  readonly variables: readonly string[];
  /** It has "=", so the variables were declared earlier. */
  readonly reassigns: boolean;
  readonly pipeline: Pipeline;
}

const TEXT = String.raw`"(?:[^"\\\n]|\\.)*"|\x60[^\x60]*\x60|'(?:[^'\\\n]|\\.)'`;
const ACTION = new RegExp(String.raw`\{\{-?\s*(?:/\*[^]*?\*/\s*-?|((?:${TEXT}|[^"'\x60}])*))\}\}`, 'g');
const TOKEN = new RegExp(String.raw`${TEXT}|:=|\)(?:\.\w+)*|[=(|]|[\w$.]+`, 'g');
const KEYWORDS = ['if', 'with', 'range', 'define', 'block', 'end'];

/** Takes from `tokens` up to the closing parenthesis. */
function takePipeline(tokens: string[]): Pipeline {
  const commands: Pipeline = [[]];
  for (let token = tokens.shift(); token !== undefined; token = tokens.shift()) {
    if (token.startsWith(')')) {
      // `(x).a` is `index (x) "a"`.
      const keys = token.split('.').slice(1);
      return keys.length > 0 ? [['index', commands, ...keys.map((key) => `"${key}"`)]] : commands;
    }
    if (token === '|') commands.push([]);
    else commands.at(-1)?.push(token === '(' ? takePipeline(tokens) : token);
  }
  return commands;
}

export function actionsOf(template: string): Action[] {
  return [...template.matchAll(ACTION)].map(([, content = '']) => {
    const tokens: string[] = content.match(TOKEN) ?? [];
    const takeOneOf = (words: readonly string[]): string => (words.includes(tokens[0] ?? '') && tokens.shift()) || '';
    const isElse = takeOneOf(['else']) !== '';
    const keyword = takeOneOf(KEYWORDS);
    const variables = tokens.splice(0, tokens.findIndex((token) => token === ':=' || token === '=') + 1);
    const reassigns = variables.pop() === '=';
    return { keyword, isElse, variables, reassigns, pipeline: takePipeline(tokens) };
  });
}

/** Undefined for what is not a string. */
export function textOf(term: Term | undefined): string | undefined {
  return typeof term === 'string' && /^["`]/.test(term) ? term.slice(1, -1) : undefined;
}
