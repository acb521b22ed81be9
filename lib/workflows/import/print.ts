import { compareText, groupBy } from '../../model/collections';
import { unlessEmpty } from '../../model/formats/stored';
import type { Manifest, Values } from '../../model/kubernetes/manifest';
import { refAsCode } from '../../model/kubernetes/ref';
import { CLUSTER_INDEX, literal, testFile } from '../init/code';
import { commentLines, Expression, printValue } from './print-value';
import {
  type Comments,
  definedPart,
  engineProps,
  type ImportedCluster,
  type ImportedUnit,
  type Part,
  ROOT_UNIT,
} from './program';
import { camelCase, Sharing } from './share';
import { asTyped, TYPED_PACKAGE } from './typed';

// The imported clusters as the TypeScript files of a project.

export const APPS_FOLDER = 'apps';
/** With more, each cluster's own copy reads better. */
const MAX_SETTINGS_OF_A_PART = 6;

interface Statement extends Omit<Part, 'type'> {
  readonly type: string;
}

const capital = (text: string): string => camelCase(`x-${text}`).slice(1);

function statementOf(part: Part): Statement {
  return { ...part, ...(part.type === 'ApiObject' && asTyped(part.props as Manifest)) };
}

function call(head: string, props: unknown, indent: string, comments?: Comments): string {
  const last =
    Object.keys(definedPart(props as Values)).length > 0
      ? `, ${printValue(props, indent, indent.length + head.length + 2, comments)}`
      : head.startsWith('new k8s')
        ? ', {}'
        : '';
  return `${commentLines(comments?.get(''), indent)}${indent}${head}${last});\n`;
}

const printStatement = ({ type, id, props, comments }: Statement, scope: string): string =>
  call(`new ${type}(${scope}, ${literal(id)}`, props, '  ', comments);

/** Puts the imports of all that the code uses in front. */
function withImports(code: string, own: readonly string[] = []): string {
  const bare = code.replace(/`(\\[^]|[^`\\])*`|'(\\.|[^'\\\n])*'|"(\\.|[^"\\\n])*"|\/\/.*/g, '');
  const made = (name: string): boolean => bare.includes(`new ${name}(`) || (name === 'Ref' && bare.includes('Ref.'));
  const names = [
    'ArgoAppOfApps',
    'Cluster',
    'FluxBootstrap',
    'HelmChart',
    'HelmRelease',
    'Manifests',
    'ObjectTemplate',
    'Ref',
    'Suppression',
    'Unit',
    'Values',
  ];
  const used = names.flatMap((name) =>
    made(name) ? name : new RegExp(`: ${name}\\b`).test(bare) ? `type ${name}` : [],
  );
  const list =
    used.join(', ').length > 95 ? `\n${used.map((name) => `  ${name},\n`).join('')}` : ` ${used.join(', ')} `;
  const lines = [
    made('ApiObject') && `import { ApiObject } from 'cdk8s';`,
    bare.includes('new k8s.') && `import { k8s } from '${TYPED_PACKAGE}';`,
    `import {${list}} from 'keelson';`,
    ...own,
  ];
  return `${lines.filter(Boolean).join('\n')}\n\n${code}`;
}

interface Use {
  readonly cluster: ImportedCluster;
  readonly unit: ImportedUnit;
}

/** What a cluster's file needs to add one unit. */
interface Addition {
  readonly file: string;
  readonly add: string;
  readonly takesParent: boolean;
  readonly settings?: Values;
  /** The function that adds what only this cluster has. */
  readonly more?: string;
}

/** One file for the units of one name. */
function printApp(uses: readonly [Use, ...Use[]], file: string, additions: Map<ImportedUnit, Addition>): string {
  const [
    {
      cluster,
      unit: { name },
    },
    sharing,
  ] = [uses[0], new Sharing()];
  const [isRoot, add, takesParent] = [
    name === ROOT_UNIT,
    `add${capital(name)}`,
    name !== ROOT_UNIT && uses.some(({ unit }) => unit.parent !== undefined),
  ];
  const scope = isRoot ? 'engine' : 'unit';
  const head = isRoot
    ? ''
    : call(
        `const unit = new Unit(engine.cluster, ${literal(name)}`,
        sharing.props(
          uses.map(({ unit }) => unit.props),
          'Unit',
        ),
        '  ',
      );
  const options = {
    parent: takesParent ? new Expression('parent') : undefined,
    ...sharing.props(
      uses.map(({ unit: { template } }) => ({ template })),
      'Unit',
    ),
  };
  const own = uses.map(({ unit }) => unit.parts.map(statementOf));
  const shared = (own[0] ?? []).flatMap((statement) => {
    const same = own.map((all) => all.find(({ id, type }) => id === statement.id && type === statement.type));
    const props = same.includes(undefined)
      ? undefined
      : sharing.props(
          same.map((one) => one?.props ?? {}),
          statement.type,
          MAX_SETTINGS_OF_A_PART,
        );
    return props ? { ...statement, props } : [];
  });
  const fields = sharing.settings.map(
    ({ name: key, type, values }) => `  readonly ${key}${values.includes(undefined) ? '?' : ''}: ${type};\n`,
  );
  const parameters = [
    `engine: ${cluster.engine.starter.type}`,
    fields.length > 0 && 'settings: Settings',
    takesParent && 'parent?: Unit',
  ]
    .filter(Boolean)
    .join(', ');
  const body = [
    head + call(`engine.configure(${scope}`, options, '  '),
    ...shared.map((statement) => printStatement(statement, scope)),
    ...(isRoot ? [] : ['  return unit;\n']),
  ];
  const blocks = [
    ...(fields.length > 0 ? [`interface Settings {\n${fields.join('')}}\n`] : []),
    `export function ${add}(${parameters}): ${isRoot ? 'void' : 'Unit'} {\n${body.join('\n')}}\n`,
  ];
  for (const [index, use] of uses.entries()) {
    const rest = own[index]?.filter(({ id }) => !shared.some((one) => one.id === id)) ?? [];
    const more = rest.length > 0 ? `${add}On${capital(use.cluster.name)}` : undefined;
    if (more)
      blocks.push(
        `export function ${more}(unit: Unit): void {\n${rest.map((statement) => printStatement(statement, 'unit')).join('\n')}}\n`,
      );
    const settings =
      fields.length > 0
        ? Object.fromEntries(sharing.settings.map(({ name: key, values }) => [key, values[index]]))
        : undefined;
    additions.set(use.unit, { file, add, takesParent, settings, more });
  }
  return withImports(blocks.join('\n'));
}

function printCluster(
  cluster: ImportedCluster,
  additions: ReadonlyMap<ImportedUnit, Addition>,
  context: string | undefined,
): string {
  const { name, root, units, existing, suppress, engine } = cluster;
  const all = [root, ...units];
  const variable = (unit: string | undefined): string =>
    unit === ROOT_UNIT ? 'engine' : `${camelCase(/^\d/.test(unit ?? '') ? `the-${unit ?? ''}` : (unit ?? ''))}Unit`;
  const isNamed = (unit: ImportedUnit): boolean =>
    unit.declared.size > 0 || all.some(({ parent, declared }) => parent === unit.name || declared.has(unit.name));
  const props = {
    kubeContext: context ?? name,
    repo: new Expression('repo'),
    existing: unlessEmpty(existing.map((ref) => new Expression(refAsCode(ref)))),
    suppress: unlessEmpty(suppress),
  };
  const lines = all.flatMap((unit) => {
    const { add, settings, takesParent, more } = additions.get(unit) ?? {};
    const head = `${unit !== root && (isNamed(unit) || more) ? `const ${variable(unit.name)} = ` : ''}${add ?? ''}(engine`;
    const rest = [
      settings && printValue(settings, '', head.length + 20),
      takesParent && unit.parent !== undefined && variable(unit.parent),
    ].filter(Boolean);
    return [`${[head, ...rest].join(', ')});`, ...(more ? [`${more}(${variable(unit.name)});`] : [])];
  });
  const order = all.flatMap((unit) =>
    [...unit.declared].map((other) => `${variable(unit.name)}.addDependency(${variable(other)});`),
  );
  const imports = all
    .flatMap((unit) => additions.get(unit) ?? [])
    .sort((a, b) => compareText(a.file, b.file))
    .map(
      ({ file, add, more }) =>
        `import { ${[add, more].filter(Boolean).join(', ')} } from '../${file.replace(/\.ts$/, '')}';`,
    );
  const blocks = [
    call(`export const cluster = new Cluster(fleet, ${literal(name)}`, props, ''),
    call(`export const engine = new ${engine.starter.type}(cluster, '${ROOT_UNIT}'`, engineProps(cluster), ''),
    `${lines.join('\n')}\n`,
    root.parent !== undefined &&
      `engine.configure(engine, { parent: ${root.parent === 'none' ? "'none'" : variable(root.parent)} });\n`,
    order.length > 0 && `// Keelson infers the rest of the order.\n${order.join('\n')}\n`,
  ];
  return withImports(blocks.filter(Boolean).join('\n'), [...imports, `import { fleet, repo } from '../fleet';`]);
}

/** By path. */
export function printProject(clusters: readonly ImportedCluster[], context: string | undefined): Map<string, string> {
  const [files, additions] = [new Map<string, string>(), new Map<ImportedUnit, Addition>()];
  const uses = clusters.flatMap((cluster) => [cluster.root, ...cluster.units].map((unit) => ({ cluster, unit })));
  for (const group of groupBy(uses, ({ cluster, unit }) => `${cluster.engine.title} ${unit.name}`).values()) {
    const [{ cluster, unit }] = group;
    const file = `${APPS_FOLDER}/${unit.name}${files.has(`${APPS_FOLDER}/${unit.name}.ts`) ? `.${cluster.engine.starter.name}` : ''}.ts`;
    files.set(file, printApp(group, file, additions));
  }
  for (const cluster of clusters)
    files.set(
      `clusters/${cluster.name}.ts`,
      printCluster(cluster, additions, clusters.length === 1 ? context : undefined),
    );
  files.set(CLUSTER_INDEX, clusters.map(({ name }) => `import ${literal(`./${name}`)};\n`).join(''));
  for (const { name, engine } of clusters.slice(0, 1))
    files.set('test/fleet.test.ts', testFile(name, { ...engine.starter, unit: ROOT_UNIT }));
  return files;
}
