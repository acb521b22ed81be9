import { types } from 'node:util';
import { Construct } from 'constructs';
import * as v from 'valibot';
import { fleetSource } from '../constructs/core/fleet-source';
import { rule } from '../constructs/core/props';
import { oneOf, optional, text } from '../constructs/core/rules';
import { formatFinding, type Finding, type Unchecked } from '../model/findings/finding';
import { buildAll } from '../workflows/synth/build';
import { checkArguments, fields } from './arguments';
import { fail, onlyOne, synthesizedCluster, type SynthesizedCluster } from './cluster';

/** Picks the findings of one code that fit every other field that is set. */
export interface FindingPattern {
  readonly code: string;
  /** @default either */
  readonly severity?: Finding['severity'];
  /**
   * A part of the message, or a pattern for it.
   * @default any
   */
  readonly message?: string | RegExp;
}

/** A synth that was never written. Its assertions throw Node's AssertionError, which any test runner reports. */
export interface SynthesizedFleet {
  /** Errors and warnings. */
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
  /** Throws if there are errors. With one cluster, its name may be left out. */
  cluster(name?: string): SynthesizedCluster;
  assertNoErrors(): void;
  /** Warnings count too. */
  assertNoFindings(): void;
  /** Gives the first finding that fits, and throws if none does. */
  assertFinding(pattern: string | FindingPattern): Finding;
}

const SCOPE = rule((scope) => Construct.isConstruct(scope), 'It is not a construct.', 'Pass the Fleet, or a Cluster.');
const PATTERN = fields<FindingPattern>({
  code: text,
  severity: optional(oneOf(['error', 'warning'])),
  message: optional(
    rule(
      (message) => typeof message === 'string' || types.isRegExp(message),
      'It must be text or a RegExp.',
      'Give a part of the message.',
    ),
  ),
});
const CODE_OR_PATTERN = v.lazy((pattern) => (typeof pattern === 'string' ? text : PATTERN));

const listed = (findings: readonly Finding[]): string => findings.map(formatFinding).join('\n');

function assertNone(findings: readonly Finding[]): void {
  if (findings.length > 0) fail(`Expected none of these:\n${listed(findings)}`);
}

/**
 * Orders, checks and renders the clusters inside `scope`, in memory. Findings are returned, not thrown.
 * The change guard does not run, because no tree is read.
 */
export function synthesize(scope: Construct): SynthesizedFleet {
  checkArguments('synthesize', { scope: SCOPE }, [scope]);
  const source = fleetSource(scope);
  if (source.clusters.length === 0)
    fail('There is no Cluster in this scope. Pass the Fleet, and import the files that declare its clusters.');
  const { outputs: clusters, findings, unchecked } = buildAll(source);
  const assertNoErrors = (): void => assertNone(findings.filter(({ severity }) => severity === 'error'));
  return {
    findings,
    unchecked,
    assertNoErrors(...given) {
      checkArguments('assertNoErrors', {}, given);
      assertNoErrors();
    },
    assertNoFindings(...given) {
      checkArguments('assertNoFindings', {}, given);
      assertNone(findings);
    },
    cluster(name) {
      checkArguments('cluster', { name: optional(text) }, [name]);
      assertNoErrors();
      const found = clusters.filter((cluster) => (name ?? cluster.name) === cluster.name);
      const choices = clusters.map((cluster) => cluster.name);
      return synthesizedCluster(onlyOne(found, name === undefined ? 'cluster' : `cluster "${name}"`, choices));
    },
    assertFinding(...given) {
      checkArguments('assertFinding', { pattern: CODE_OR_PATTERN }, given);
      const [pattern] = given;
      const { code, severity, message = '' } = typeof pattern === 'string' ? { code: pattern } : pattern;
      const says = (said: string): boolean =>
        typeof message === 'string' ? said.includes(message) : said.search(message) >= 0;
      const match = findings.find(
        (one) => one.code === code && (severity ?? one.severity) === one.severity && says(one.message),
      );
      const wanted = `${severity ?? 'finding'} ${code}${message && ` with ${String(message)}`}`;
      return match ?? fail(`Expected ${wanted}, but found:\n${listed(findings) || 'nothing'}`);
    },
  };
}
