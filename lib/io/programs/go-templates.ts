import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { at, type Values } from '../../model/kubernetes/manifest';
import { quotable } from '../../model/secrets/hide';
import { likelySecrets } from '../../model/secrets/values';
import { writeFiles } from '../charts/package';
import { start } from './run';

// Has Helm's "tpl" run the Go templates of other programs, which have the same language and nearly the same functions.

export interface Dialect {
  readonly delimiters: readonly [open: string, close: string];
  /** A key that the data lacks is an error. Otherwise it prints as "<no value>". */
  readonly isStrict: boolean;
  /** The function that gives the data, if it is not the dot. */
  readonly dataFunction?: string;
  /** How long a text `slugify` leaves, unless it is told. */
  readonly slugLength: number;
  /** Otherwise `slugify` turns an underscore into a dash. */
  readonly slugKeepsUnderscore?: boolean;
}

export type TemplateJob = readonly [template: string, data: Values];

/** `isMissing`: Helm is not installed, so nothing is known about the templates. */
export interface TemplateFailure {
  readonly failure: string;
  readonly isMissing?: true;
}

const NO_VALUE = '<no value>';
/** Helm erases that text, so this one stands for it. */
const STAND_IN = '<no\u2063value>';
const ONLY_IN_HELM = /^(include|tpl|required|lookup|toToml|fromToml|fromJsonArray|toYamlPretty)$/;
const TOKEN =
  /"(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])*'|(?<![\w).$])(?:slugify(?:\s+\d+(?:\s+(?:true|false))?)?(?!\w)|(?:\$\w*|[A-Za-z]\w*)?(?:\.[A-Za-z_]\w*)+|[A-Za-z]\w*)/g;
const NORMALIZE = `regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-."`;

function slugDefinition(length: string, cutsAtWord: boolean, { slugKeepsUnderscore }: Dialect): string {
  const cut = cutsAtWord ? `regexReplaceAll "^(.{1,${length}})-.*$" $slug "\${1}"` : '$slug';
  return `{{ $slug := regexReplaceAll "[^a-z0-9${slugKeepsUnderscore ? '_' : ''}]+" (lower .) "-" | trimAll "-_" }}{{ if gt (len $slug) ${length} }}{{ ${cut} | trunc ${length} }}{{ else }}{{ $slug }}{{ end }}`;
}

/** Helm takes a missing key for nil, and fails on the next step. The other programs do neither. */
function fieldOf(start: string, keys: readonly string[], { isStrict }: Dialect): string {
  return keys.reduce((map, key) => {
    const found = `(pluck "${key}" (default (dict) ${map}))`;
    return isStrict ? `(first (required "map has no entry for key '${key}'" (or ${found} "")))` : `(first ${found})`;
  }, start);
}

function translatedToken(token: string, dialect: Dialect, definitions: Map<string, string>): string {
  if (/^["'`]/.test(token)) return token;
  const [word = '', length = String(dialect.slugLength), cutsAtWord] = token.split(/\s+/);
  if (word === 'normalize' || word === 'slugify') {
    definitions.set(
      token,
      word === 'slugify' ? slugDefinition(length, cutsAtWord !== 'false', dialect) : `{{ ${NORMALIZE} }}`,
    );
    return `include ${JSON.stringify(token)}`;
  }
  const [head = '', ...keys] = token.split('.');
  if (head === dialect.dataFunction) return fieldOf('$', keys, dialect);
  if (keys.length === 0) return ONLY_IN_HELM.test(head) ? `${head}_` : token;
  // A capital after a variable is likely a method, such as that of a version.
  return head === '' || (head.startsWith('$') && !/^[A-Z]/.test(keys[0] ?? ''))
    ? fieldOf(head || '.', keys, dialect)
    : token;
}

function actionsOf({ delimiters: [open, close] }: Dialect): RegExp {
  const [start, end] = [open, close].map((text) => text.replace(/[{}]/g, '\\$&'));
  return new RegExp(
    `${start}(-\\s)?((?:/\\*[^]*?\\*/|"(?:\\\\.|[^"\\\\\\n])*"|\`[^\`]*\`|[^"\`])*?)(\\s-)?${end}|\\{\\{`,
    'g',
  );
}

function translated(template: string, dialect: Dialect, definitions: Map<string, string>): string {
  return template.replace(
    actionsOf(dialect),
    (whole, before: string | undefined, body: string | undefined, after: string | undefined) => {
      if (body === undefined) return dialect.delimiters[0] === whole ? whole : '{{ "{{" }}';
      if (body.startsWith('/*')) return `{{${before ?? ''}${body}${after ?? ''}}}`;
      const code = body.replace(TOKEN, (token) => translatedToken(token, dialect, definitions));
      const prints = !/^\s*((if|else|end|range|with|define|template|block|break|continue)\b|\$\w*\s*:?=|$)/.test(body);
      return `{{${before ?? ''} ${code}${prints ? ` | toString | replace "<nil>" "${STAND_IN}"` : ''} ${after ?? ''}}}`;
    },
  );
}

/** Most templates only name fields that are there. Those need no Helm. */
function filledIn([template, data]: TemplateJob, dialect: Dialect): string | undefined {
  const fields = new RegExp(`^\\s*${dialect.dataFunction ?? ''}((?:\\.[A-Za-z_]\\w*)+)\\s*$`);
  const values: unknown[] = [];
  const text = template.replace(
    actionsOf(dialect),
    (whole, before: unknown, body: string | undefined, after: unknown) => {
      if (body === undefined && dialect.delimiters[0] !== whole) return whole;
      const keys = before === undefined && after === undefined ? fields.exec(body ?? '')?.[1] : undefined;
      values.push(keys && at(data, ...keys.slice(1).split('.')));
      return String(values.at(-1));
    },
  );
  return values.every((value) => typeof value === 'string') ? text : undefined;
}

const MAIN = `{{- $results := list }}
{{- $input := .Files.Get "jobs.json" | fromJson }}
{{- range $input.jobs }}{{ $results = append $results (tpl .template (deepCopy (index $input.data (int .data)))) }}{{ end }}
results: {{ toJson $results | b64enc }}`;

function causeOf(stderr: string): string {
  const cause =
    /.*(?:execution error at \(.*?\)|at <.*?>|template: gotpl:\d+|parse error at \(.*?\)):\s*(.+)/s.exec(stderr)?.[1] ??
    stderr;
  return cause
    .replace(/\s*Use --debug[^]*/, '')
    .replace(/^error calling required: |HELM_ERR_(START|END)/g, '')
    .replace(/_" not defined/, '" not defined')
    .trim()
    .slice(0, 300);
}

async function runInHelm(jobs: readonly TemplateJob[], dialect: Dialect): Promise<string[] | TemplateFailure> {
  const [definitions, data] = [new Map<string, string>(), [...new Set(jobs.map(([, one]) => one))]];
  const input = {
    data,
    jobs: jobs.map(([template, one]) => ({
      template: translated(template, dialect, definitions),
      data: data.indexOf(one),
    })),
  };
  const files = {
    'Chart.yaml': 'apiVersion: v2\nname: templates\nversion: 1.0.0\n',
    'jobs.json': JSON.stringify(input),
    'templates/main.yaml': MAIN,
    'templates/_functions.tpl': [...definitions]
      .map(([name, body]) => `{{ define ${JSON.stringify(name)} }}${body}{{ end }}`)
      .join(''),
  };
  const folder = mkdtempSync(join(tmpdir(), 'keelson-template-'));
  try {
    writeFiles(folder, new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])));
    const outcome = await start('helm', ['template', '--', 'templates', folder]);
    if (!outcome) return { failure: 'helm is not on PATH', isMissing: true };
    const printed = /^results: (.*)/m.exec(outcome.stdout.toString())?.[1];
    if (printed === undefined) return { failure: quotable(causeOf(outcome.stderr), likelySecrets(data)) };
    return (JSON.parse(Buffer.from(printed, 'base64').toString()) as string[]).map((text) =>
      text.replaceAll(STAND_IN, NO_VALUE),
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** One text for each job, or why the first of them fails. */
export async function renderTemplates(
  jobs: readonly TemplateJob[],
  dialect: Dialect,
): Promise<string[] | TemplateFailure> {
  const texts = jobs.map((job) => filledIn(job, dialect));
  const rest = jobs.filter((_, index) => texts[index] === undefined);
  const rendered = rest.length > 0 ? await runInHelm(rest, dialect) : [];
  if ('failure' in rendered) return rendered;
  const results = rendered.values();
  return texts.map((text) => text ?? results.next().value ?? '');
}
