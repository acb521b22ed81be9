import type * as AjvModule from 'ajv';
import type { LockableRelease } from '../../model/cluster/result';
import { error, warning, type Finding } from '../../model/findings/finding';
import { chartKey, chartTitle, type Lock } from '../../model/formats/lock';
import { isRecord } from '../../model/kubernetes/manifest';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { unknownKeys } from './value-keys';

const validators = new WeakMap<object, AjvModule.ValidateFunction | undefined>();

/** Undefined for a schema that needs the network, or that is beyond Ajv. */
function validatorOf(schema: Record<string, unknown>): AjvModule.ValidateFunction | undefined {
  if (!validators.has(schema)) {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- It is slow to load, and needed only while a lock is stale.
    const { Ajv } = require('ajv') as typeof AjvModule;
    try {
      const { $schema, ...rest } = schema;
      validators.set(
        schema,
        new Ajv({ strict: false, allErrors: true, validateFormats: false, validateSchema: false }).compile(rest),
      );
    } catch {
      validators.set(schema, undefined);
    }
  }
  return validators.get(schema);
}

/** The defaults are not at hand, so only what is wrong whatever they are counts. */
function schemaFindings(release: LockableRelease, schema: unknown): Finding[] {
  const validate = isRecord(schema) ? validatorOf(schema) : undefined;
  if (!validate || validate(JSON.parse(JSON.stringify(release.values, (_key, value: unknown) => value ?? undefined))))
    return [];
  const all = validate.errors ?? [];
  const undecided = all
    .filter(({ keyword }) => ['anyOf', 'oneOf', 'if', 'not'].includes(keyword))
    .map(({ instancePath }) => `${instancePath}/`);
  return all
    .filter(
      ({ keyword, instancePath }) =>
        !/required|dependen|minProperties/i.test(keyword) &&
        !undecided.some((path) => `${instancePath}/`.startsWith(path)),
    )
    .map(({ instancePath, message = '', params }) => {
      const path = [
        'values',
        ...instancePath.split('/').slice(1),
        ...('additionalProperty' in params ? [String(params.additionalProperty)] : []),
      ].join('.');
      const cause = 'additionalProperty' in params ? 'is not allowed' : message;
      const fix = 'Correct it; Helm would refuse the release.';
      return error('invalid-values', release, `${path} ${cause}, by the schema of ${chartTitle(release)}.`, fix);
    });
}

/** Helm has judged the values that were locked. Others are judged here. */
export function checkValues(release: LockableRelease, lock: Lock, isLocked: boolean): Finding[] {
  const chart = lock.charts[chartKey(release)];
  if (!chart) return [];
  const unknown = unknownKeys(chart.keys, release.values).map(({ keys, guess }) => {
    const fix = guess ? `Did you mean "${guess}"?` : "Remove it, or look it up in the chart's values.yaml.";
    return warning('unknown-value', release, `${chartTitle(release)} does not know values.${keys.join('.')}.`, fix);
  });
  const isSettled = isLocked || release.hasHiddenValues || isPlaceholder(JSON.stringify(release.values));
  return [...unknown, ...(isSettled ? [] : schemaFindings(release, chart.schema))];
}
