import type * as AjvModule from 'ajv';
import type { ChartInfo } from '../../model/charts/render';
import { installedAs } from '../../model/cluster/queries';
import type { ReleaseSpec } from '../../model/cluster/spec';
import { error, type Finding, warning, withCause } from '../../model/findings/finding';
import { chartTitle } from '../../model/formats/lock';
import { isRecord } from '../../model/kubernetes/manifest';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { aboutValue } from './objects';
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
function schemaFindings(release: ReleaseSpec, schema: unknown): Finding[] {
  const input = installedAs(release);
  const validate = isRecord(schema) ? validatorOf(schema) : undefined;
  if (!validate || validate(JSON.parse(JSON.stringify(input.values, (_key, value: unknown) => value ?? undefined))))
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
      return error('invalid-values', release, `${path} ${cause}, by the schema of ${chartTitle(input)}.`, fix);
    });
}

/** Helm has judged the values that it has rendered. Others are judged here. */
export function checkValues(release: ReleaseSpec, chart: ChartInfo | undefined, isRendered: boolean): Finding[] {
  if (!chart) return [];
  const input = installedAs(release);
  const unknown = (release.local?.lacksDependencies ? [] : unknownKeys(chart.keys, input.values)).map(
    ({ keys, guess }) => {
      const fix = guess ? `Did you mean "${guess}"?` : "Remove it, or look it up in the chart's values.yaml.";
      return withCause(
        warning(
          'unknown-value',
          aboutValue(release, keys),
          `${chartTitle(input)} does not know values.${keys.join('.')}.`,
          fix,
        ),
        // A parent often hands all its values to a chart of the same repository. A near miss is a mistake of its own.
        release.local && !guess ? input.chart.name : `${input.chart.name} ${keys.join('.')}`,
      );
    },
  );
  const isSettled =
    isRendered ||
    input.hasHiddenValues ||
    input.options?.skipsSchema === true ||
    isPlaceholder(JSON.stringify(input.values));
  return [...unknown, ...(isSettled ? [] : schemaFindings(release, chart.schema))];
}
