import { typedChartOf } from '../../lib/workflows/lock/types-file';

/** What is no text is written as JSON. */
export const chartFiles = (files: Record<string, unknown>) =>
  new Map(
    Object.entries(files).map(([path, content]) => [
      path,
      Buffer.from(typeof content === 'string' ? content : JSON.stringify(content)),
    ]),
  );

export const typedChart = (files: Record<string, unknown>) => typedChartOf(chartFiles(files));

export function widgetCrd(group = 'example.test', versions = ['v1']) {
  const size = { type: 'integer', description: 'How many.' };
  const spec = { type: 'object', required: ['size'], properties: { size, colour: { type: 'string', enum: ['red'] } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: versions.map((name, index) => ({ name, served: true, storage: index === 0, schema })),
    },
  };
}
