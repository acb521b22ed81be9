// Compares the public API in dist/ with the reports in api/. With --update, rewrites the reports.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { CompilerState, Extractor, ExtractorConfig, ExtractorLogLevel } from '@microsoft/api-extractor';
import ts from 'typescript';

const ROOT = resolve(__dirname, '..');
const { values: options } = parseArgs({
  options: { update: { type: 'boolean' }, dist: { type: 'string', default: join(ROOT, 'dist') } },
});

/** The declarations of each entry point, by the name of its report. */
const ENTRY_POINTS: Record<string, string> = {
  keelson: resolve(options.dist, 'lib/index.d.ts'),
  'keelson-terraform': resolve(options.dist, 'lib/terraform/index.d.ts'),
  'keelson-testing': resolve(options.dist, 'lib/testing/index.d.ts'),
};
const FILES = Object.values(ENTRY_POINTS);
const CONSUMER = {
  strict: true,
  target: 'ES2022',
  lib: ['ES2022'],
  module: 'Node16',
  types: ['node'],
  skipLibCheck: false,
};

/** What a consumer's compiler would refuse, and the exports that have no doc comment. */
function declarationProblems(): string[] {
  const program = ts.createProgram(FILES, ts.convertCompilerOptionsFromJson(CONSUMER, ROOT).options);
  const checker = program.getTypeChecker();
  const own = program.getSourceFiles().filter((file) => resolve(file.fileName).startsWith(resolve(options.dist)));
  const invalid = own
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
    .map(({ file, messageText }) => {
      return `${relative(ROOT, file?.fileName ?? ROOT)}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`;
    });
  const undocumented = own
    .filter((file) => FILES.includes(resolve(file.fileName)))
    .flatMap((file) => checker.getSymbolAtLocation(file) ?? [])
    .flatMap((entryPoint) => checker.getExportsOfModule(entryPoint))
    .filter((symbol) => {
      const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      // Asking the symbol for its comment would accept that of a base class.
      return !target.declarations?.some((each) => ts.getJSDocCommentsAndTags(each).length > 0);
    })
    .map((symbol) => `The export ${symbol.name} has no doc comment.`);
  return [...invalid, ...undocumented];
}

function configOf(name: string, entryPoint: string, folder: string): ExtractorConfig {
  const silent = { default: { logLevel: ExtractorLogLevel.None } };
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(ROOT, 'package.json'),
    configObject: {
      projectFolder: ROOT,
      mainEntryPointFilePath: entryPoint,
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { compilerOptions: { ...CONSUMER, skipLibCheck: true }, files: FILES } },
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: folder,
        reportTempFolder: folder,
        includeForgottenExports: true,
      },
      messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
    },
  });
}

/** The text of each report, by its path in the project. */
function extractReports(): Map<string, string> {
  const folder = mkdtempSync(join(tmpdir(), 'keelson-api-'));
  const reports = new Map<string, string>();
  let compilerState: CompilerState | undefined;
  try {
    for (const [name, entryPoint] of Object.entries(ENTRY_POINTS)) {
      const config = configOf(name, entryPoint, folder);
      compilerState ??= CompilerState.create(config);
      const { succeeded } = Extractor.invoke(config, {
        compilerState,
        localBuild: true,
        messageCallback: (message) => (message.handled = message.logLevel !== ExtractorLogLevel.Error),
      });
      if (!succeeded) throw new Error(`API Extractor failed on ${entryPoint}.`);
      reports.set(`api/${name}.api.md`, readFileSync(join(folder, `${name}.api.md`), 'utf8'));
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  return reports;
}

function findProblems(): string[] {
  if (!FILES.every((file) => existsSync(file))) return ['The declarations are missing. Run "npm run build" first.'];
  const problems = declarationProblems();
  // API Extractor crashes on declarations that do not compile.
  if (problems.length > 0) return problems;
  for (const [path, report] of extractReports()) {
    const file = join(ROOT, path);
    if (options.update) {
      mkdirSync(join(ROOT, 'api'), { recursive: true });
      writeFileSync(file, report);
    } else if (!existsSync(file) || readFileSync(file, 'utf8') !== report) {
      problems.push(`The API differs from ${path}. Run "npm run api -- --update" and review the change.`);
    }
  }
  return problems;
}

const found = findProblems();
for (const problem of found) console.error(problem);
process.exitCode = found.length > 0 ? 1 : 0;
