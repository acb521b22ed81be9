import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';

// Kubernetes, Helm and kustomize read YAML with Go parsers, which take more spellings for a number or a time than either
// YAML version does (0X1F, 1_0.5, 2031-1-2). The emitter quotes any string that one of its types would resolve.
const LOOKS_LIKE_A_NUMBER = new Type('tag:keelson:number-like', {
  kind: 'scalar',
  resolve: (text: string) => /^([-+]?[._]*(e[-+]?)?\d[-+\d_.:,a-fox tz]*|[-+]?[._]+|=)$/i.test(text),
});

const SCHEMA = DEFAULT_SCHEMA.extend({ implicit: [LOOKS_LIKE_A_NUMBER] });

/** The one YAML emitter. Its output reads the same under YAML 1.1, YAML 1.2 and the Go parsers. */
export function toYaml(value: unknown): string {
  return dump(value, { schema: SCHEMA, lineWidth: -1, noRefs: true, quotingType: '"' });
}

export function toYamlDocuments(documents: readonly unknown[]): string {
  return documents.map(toYaml).join('---\n');
}
