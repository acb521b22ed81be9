import { uniqueBy } from '../collections';
import type { Manifest } from '../kubernetes/manifest';
import { withoutLogins } from '../secrets/text';
import { onceForAllClusters } from './across-clusters';
import type { Code } from './codes';

/** Where something was declared. */
export interface Origin {
  /** The construct, such as `homelab/lan`. */
  readonly path: string;
  readonly file?: string;
  readonly line?: number;
  /** The line of one field, where the thing was read from a file. */
  lineOf?(keys: readonly (string | number)[]): number | undefined;
}

/** One thing that is wrong. An error stops the synth; a warning does not. */
export interface Finding {
  readonly severity: 'error' | 'warning';
  /** Stable; docs/findings.md explains each. */
  readonly code: string;
  /** The thing and the cause. */
  readonly message: string;
  /** The way out. */
  readonly fix: string;
  /** The construct, such as `homelab/lan`. */
  readonly path?: string;
  readonly file?: string;
  readonly line?: number;
  /** The Kubernetes object that it is about. */
  readonly object?: { readonly kind: string; readonly name: string; readonly namespace?: string };
  /** Set if one cause gave several findings, of which this is the first: how many there were. */
  readonly count?: number;
  /** The rest of those findings. */
  readonly others?: readonly Finding[];
  /**
   * Findings of one code and one cause are shown as one. For a need that nothing meets, it is the `refKey`.
   * @internal
   */
  readonly cause?: string;
  /**
   * Findings that share one of these are shown as one too, whatever their codes.
   * @internal
   */
  readonly links?: readonly string[];
  /**
   * The name of the object that is missing.
   * @internal
   */
  readonly lacks?: string;
}

/** Silences the findings of one code. */
export interface Suppression {
  readonly code: string;
  /** Why the finding does not apply. */
  readonly reason: string;
  /** @default objects of any kind */
  readonly kind?: string;
  /** @default objects in any namespace */
  readonly namespace?: string;
  /** @default objects of any name */
  readonly name?: string;
}

/** Something that Keelson could not look into, so that silence about it is no pass. */
export interface Unchecked {
  readonly what: string;
  readonly why: string;
}

/** What a finding is about. */
export interface Subject {
  readonly origin: Origin;
  readonly manifest?: Manifest;
  /** A sentence for the end of each message, such as which chart renders the object. */
  readonly note?: string;
  /** Why the object may not be what the cluster gets. It continues "because", and lowers an error. */
  readonly doubt?: string;
}

export function warning(code: Code, { origin, manifest, note }: Subject, message: string, fix: string): Finding {
  const object = manifest && {
    kind: manifest.kind,
    name: manifest.metadata.name,
    namespace: manifest.metadata.namespace,
  };
  return {
    severity: 'warning',
    code,
    message: withoutLogins(note === undefined ? message : `${message}\n${note}`),
    fix,
    path: origin.path,
    file: origin.file,
    line: origin.line,
    object,
  };
}

export function error(code: Code, subject: Subject, message: string, fix: string): Finding {
  const finding: Finding = { ...warning(code, subject, message, fix), severity: 'error' };
  return subject.doubt === undefined ? finding : lowered(finding, subject.doubt);
}

export const withCause = (finding: Finding, cause: string): Finding => ({ ...finding, cause });

/** Ties a finding to all others with the same `words`. */
export const linked = (finding: Finding, ...words: (string | number | undefined)[]): Finding => ({
  ...finding,
  links: [...(finding.links ?? []), words.join(' ')],
});

/** Lowers an error to a warning, and says why. `because` continues "because". */
export function lowered(finding: Finding, because: string): Finding {
  if (finding.severity === 'warning') return finding;
  return {
    ...finding,
    severity: 'warning',
    message: `${finding.message}\nThis is only a warning, because ${because}.`,
  };
}

/** What `action` gives; or undefined, with its refusal added to `findings`. */
export function collecting<Result>(findings: Finding[], action: () => Result): Result | undefined {
  try {
    return action();
  } catch (thrown) {
    if (!(thrown instanceof KeelsonError)) throw thrown;
    findings.push(...thrown.findings);
    return undefined;
  }
}

/** The same for an action that is under way. */
export async function collectingLater<Result>(
  findings: Finding[],
  action: Promise<Result>,
): Promise<Result | undefined> {
  return action.catch((thrown: unknown) =>
    collecting(findings, (): undefined => {
      throw thrown;
    }),
  );
}

/** For a finding that is about a file, or about nothing in particular. */
export function aboutFile(file?: string, line?: number): Subject {
  return { origin: { path: '', file, line } };
}

/** The place of one field. */
export function originAt(origin: Origin, keys: readonly (string | number)[]): Origin {
  return { path: origin.path, file: origin.file, line: origin.lineOf?.(keys) ?? origin.line };
}

export function hasErrors(findings: readonly Finding[]): boolean {
  return findings.some(({ severity }) => severity === 'error');
}

const MAX_PLACES = 8;
const MAX_MESSAGES = 3;

const placeOf = ({ file = '', line }: Finding): string => `${file}${file && line !== undefined ? `:${line}` : ''}`;

/** For most of the others, the place says enough. */
function linesOfOthers(first: Finding): string[] {
  const { others = [], code } = first;
  const shown = uniqueBy([first, ...others], (one) => (one.code === code ? '' : one.code)).slice(1);
  const rest = others.filter((one) => one.code === code);
  const headOf = ({ message }: Finding): string => message.split('\n')[0] ?? '';
  // A place does not tell that something else is missing there.
  const withOwnNeed = new Set(uniqueBy([first, ...rest], ({ lacks = '' }) => lacks));
  const here = rest.filter(
    (one) => withOwnNeed.has(one) || (placeOf(one) === placeOf(first) && headOf(one) !== headOf(first)),
  );
  const places = [...new Set(rest.map(placeOf))].filter((place) => place !== '' && place !== placeOf(first));
  const isCut = places.length > MAX_PLACES || here.length > MAX_MESSAGES || shown.length + rest.length < others.length;
  return [
    ...here.slice(0, MAX_MESSAGES).map((one) => `Also: ${headOf(one)}`),
    ...(places.length > 0 ? [`Also at ${places.slice(0, MAX_PLACES).join(', ')}.`] : []),
    ...shown.map((one) => `Also ${one.code} (${placeOf(one)}): ${headOf(one)}`),
    ...(isCut ? ['--format json lists all.'] : []),
  ];
}

export function formatFinding(finding: Finding): string {
  const { severity, code, path, file, message, fix, count } = finding;
  const place = file && `(${placeOf(finding)})`;
  const heading = [`${severity} ${code}`, path, place, count && `and ${count - 1} more of the same cause`]
    .filter(Boolean)
    .join('  ');
  return [heading, ...message.split('\n'), ...fix.split('\n'), ...linesOfOthers(finding)].join('\n  ');
}

/** What Keelson throws when it refuses something. The message lists every finding. */
export class KeelsonError extends Error {
  override readonly name = 'KeelsonError';
  readonly #findings: readonly Finding[];

  constructor(findings: readonly Finding[]) {
    const errors = findings.filter(({ severity }) => severity === 'error').length;
    super(
      [`${errors} ${errors === 1 ? 'error' : 'errors'}`, ...onceForAllClusters(findings).map(formatFinding)].join(
        '\n\n',
      ) + '\n',
    );
    this.#findings = findings;
  }

  // A getter, so that Node does not print every finding a second time when the error is uncaught.
  get findings(): readonly Finding[] {
    return this.#findings;
  }
}

export function refuse(code: Code, subject: Subject, message: string, fix: string): never {
  throw new KeelsonError([error(code, subject, message, fix)]);
}

/** Why a parser turned its input down. The caller knows where the input came from and makes the finding. */
export interface Problem {
  readonly cause: string;
  readonly fix: string;
}

export function isProblem(result: object): result is Problem {
  return 'cause' in result;
}

export function messageOf(thrown: unknown): string {
  return typeof thrown === 'object' && thrown !== null && 'message' in thrown ? String(thrown.message) : String(thrown);
}

export const folderOfOrigin = ({ file = '' }: Origin): string => file.replace(/[^/]*$/, '');
