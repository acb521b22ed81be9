import { join, resolve } from 'node:path';
import ts from 'typescript';
import { createContext } from './context';
import { PROJECT_MODULES } from './project';
import { REPOSITORY, type Sample } from './samples';

export const CONTEXT_MODULE = './ambient';
/** What a sample may use without importing it. Of two exports with one name, such as `App`, the earlier wins. */
const IMPLIED = [CONTEXT_MODULE, 'keelson', 'keelson/terraform', 'keelson/testing', 'constructs', 'cdk8s', 'cdktf'];
/** Exists only in memory. It is inside the repository, so that packages resolve. */
const FOLDER = join(__dirname, 'clusters');

export interface CompiledSample extends Sample {
  readonly typeErrors: readonly string[];
  /** CommonJS. */
  readonly script: string;
}

function compilerOptions(): ts.CompilerOptions {
  const { config } = ts.readConfigFile(join(REPOSITORY, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, REPOSITORY);
  return { ...options, noEmit: true, moduleDetection: ts.ModuleDetectionKind.Force };
}

/** Serves `files` before the disk, and parses each file once. */
function hostWith(files: Map<string, string>, options: ts.CompilerOptions): ts.CompilerHost {
  const host = ts.createCompilerHost(options);
  const { getSourceFile } = host;
  const parsed = new Map<string, ts.SourceFile | undefined>();
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  host.readFile = (path) => files.get(resolve(path)) ?? ts.sys.readFile(path);
  host.fileExists = (path) => files.has(resolve(path)) || ts.sys.fileExists(path);
  host.directoryExists = (path) => resolve(path).startsWith(FOLDER) || ts.sys.directoryExists(path);
  host.getSourceFile = (path, ...rest) => {
    if (!parsed.has(path)) parsed.set(path, getSourceFile(path, ...rest));
    return parsed.get(path);
  };
  return host;
}

function identifiersIn(node: ts.Node, found: ts.Identifier[] = []): ts.Identifier[] {
  if (ts.isIdentifier(node)) found.push(node);
  node.forEachChild((child) => void identifiersIn(child, found));
  return found;
}

/** The names that `node` declares in the file's own scope. A name in an inner scope hides an import by itself. */
function declaredBy(node: ts.Node): string[] {
  if (ts.isIdentifier(node)) return [node.text];
  if (ts.isSourceFile(node)) return node.statements.flatMap(declaredBy);
  if (ts.isVariableStatement(node)) return node.declarationList.declarations.flatMap(declaredBy);
  if (ts.isObjectBindingPattern(node) || ts.isArrayBindingPattern(node) || ts.isNamedImports(node))
    return [...node.elements].flatMap(declaredBy);
  const inner = ts.isImportDeclaration(node)
    ? [node.importClause?.name, node.importClause?.namedBindings]
    : [(node as ts.NamedDeclaration).name];
  return inner.flatMap((part) => (part ? declaredBy(part) : []));
}

/** Maps each implied name to its module. Only the compiler knows the names of types. */
function impliedNames(program: ts.Program, path: string): Map<string, string> {
  const checker = program.getTypeChecker();
  const imports = program.getSourceFile(path)!.statements.filter(ts.isImportDeclaration);
  return new Map(
    imports.toReversed().flatMap(({ moduleSpecifier }) => {
      const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(moduleSpecifier)!);
      return exported.map(({ name }) => [name, (moduleSpecifier as ts.StringLiteral).text] as const);
    }),
  );
}

/** Adds exactly one line before the code. */
function withImports(code: string, implied: Map<string, string>): string {
  const file = ts.createSourceFile('sample.ts', code, ts.ScriptTarget.Latest);
  const own = new Set(declaredBy(file));
  const used = new Set(identifiersIn(file).map(({ text }) => text));
  const missing = [...used].filter((name) => implied.has(name) && !own.has(name));
  return `${missing.map((name) => `import { ${name} } from '${implied.get(name)}';`).join(' ')}\n${code}`;
}

/** The published declarations leave out what is marked internal, but the sources that are checked here have it. */
function isInternal(symbol: ts.Symbol | undefined): boolean {
  return (symbol?.declarations ?? []).some((declaration) => {
    const { text, fileName } = declaration.getSourceFile();
    const comment = text.slice(declaration.pos, declaration.getStart());
    return resolve(fileName).startsWith(join(REPOSITORY, 'lib')) && comment.includes('@internal');
  });
}

function problemsIn(program: ts.Program, path: string, page: string, offset: number): string[] {
  const file = program.getSourceFile(path)!;
  const at = (position = 0) => `${page}:${offset + file.getLineAndCharacterOfPosition(position).line}`;
  const diagnostics = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
  return [
    ...diagnostics.map(
      ({ start, messageText }) => `${at(start)} ${ts.flattenDiagnosticMessageText(messageText, '\n')}`,
    ),
    ...identifiersIn(file)
      .filter((name) => isInternal(program.getTypeChecker().getSymbolAtLocation(name)))
      .map((name) => `${at(name.end)} "${name.text}" is internal.`),
  ];
}

export function transpile(code: string): string {
  const options = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022, esModuleInterop: true };
  return ts.transpileModule(code, { compilerOptions: options }).outputText;
}

/** Type-checks all samples in one program, each as a module of its own. */
export function compile(samples: readonly Sample[]): CompiledSample[] {
  const pathOf = (module: string) => join(FOLDER, `${module}.ts`);
  const ambient = Object.keys(createContext(() => undefined));
  const support = Object.entries({
    ...PROJECT_MODULES,
    [CONTEXT_MODULE]: `import type { Context } from '../context';
      ${ambient.map((name) => `export declare const ${name}: Context['${name}'];`).join('\n')}`,
    './implied': IMPLIED.map((module) => `import {} from '${module}';`).join('\n'),
  });
  const files = new Map(support.map(([module, text]) => [pathOf(module), text]));
  const options = compilerOptions();
  const host = hostWith(files, options);
  // This first program checks nothing, and the second reuses the files that it has parsed.
  const libraries = ts.createProgram([...files.keys()], options, host);
  const implied = impliedNames(libraries, pathOf('./implied'));
  const paths = samples.map(({ code }, index) => {
    const path = pathOf(`./sample-${index}`);
    files.set(path, withImports(code, implied));
    return path;
  });
  const program = ts.createProgram([...files.keys()], options, host, libraries);

  // A broken import here would turn a variable into `any`, and let every use of it pass.
  const broken = [join(__dirname, 'context.ts'), ...support.map(([module]) => pathOf(module))].flatMap((path) =>
    problemsIn(program, path, path, 1).filter((problem) => !problem.endsWith('is internal.')),
  );
  if (broken.length > 0) throw new Error(broken.join('\n'));

  return samples.map((sample, index) => ({
    ...sample,
    typeErrors: problemsIn(program, paths[index], sample.page, sample.line),
    script: transpile(files.get(paths[index])!),
  }));
}
