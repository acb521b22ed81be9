// Renders a release with Helm, without a cluster and without the network.

import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import pLimit from 'p-limit';
import { documentIn, textOfFile, withMetadata } from '../../model/charts/files';
import type { ChartFiles, FailedChart, Render } from '../../model/charts/render';
import type { ChartInput, ChartTarget, RenderOptions } from '../../model/cluster/spec';
import { aboutFile, KeelsonError, refuse } from '../../model/findings/finding';
import { isRecord, mergeValues, type Values } from '../../model/kubernetes/manifest';
import { quotable } from '../../model/secrets/hide';
import { likelySecrets } from '../../model/secrets/values';
import { isMadeUp } from '../../model/text/made-up';
import { apisAskedBy, isCustomApi, isTemplate } from '../../pipeline/charts/apis';
import { chartObjectsOf } from '../../pipeline/charts/masks';
import { pairedDocuments, type Part } from '../../pipeline/charts/pairs';
import { builtinApis, minorOf, USUAL_KUBERNETES } from '../../pipeline/schemas/builtin/releases';
import { refuseMissing, start } from '../programs/run';
import { withSubchartsUnpacked, writeFiles } from './package';
import { postRendered } from './post-render';
import { schemasWithLinks, withLaterClock, withoutApis, withoutDemands } from './prepare';

const limit = pLimit(availableParallelism());
const MAX_MESSAGE = 1500;
const MACHINE_FAULT = /no space left on device|too many open files|out of memory|cannot allocate memory/;
/** A shorter text is too often part of another. */
const MIN_SECRET = 8;

/** The files of the chart that the engine reads values from, or the one that is missing. */
function valuesInFiles(files: ChartFiles, { valuesFiles = [] }: RenderOptions): Values | string {
  const paths = valuesFiles.map((entry) => posix.normalize(entry.replace(/\?$/, '')));
  const missing = paths.find((path, index) => !files.has(path) && !valuesFiles[index]?.endsWith('?'));
  return missing ?? mergeValues(...paths.map((path) => documentIn(files, path)).filter(isRecord));
}

function flagsOf(
  { namespace, options = {} }: ChartInput,
  { kubernetesVersion, apis = [] }: ChartTarget,
  absent: readonly string[],
): string[] {
  const builtin = [...builtinApis(minorOf(kubernetesVersion))].filter((api) => !absent.includes(api));
  return [
    `--namespace=${namespace}`,
    `--kube-version=${kubernetesVersion ?? USUAL_KUBERNETES}`,
    `--api-versions=${[...builtin, ...apis].join()}`,
    '--values=-',
    ...(options.integers ?? []).map((parameter) => `--set=${parameter}`),
    ...(options.skipsCrds ? [] : ['--include-crds']),
    ...(options.skipsHooks ? ['--no-hooks'] : []),
  ];
}

async function template(
  files: ChartFiles,
  name: string,
  flags: readonly string[],
  values: Values,
): Promise<Part[] | string> {
  const folder = mkdtempSync(join(tmpdir(), 'keelson-chart-'));
  try {
    writeFiles(folder, files);
    const outcome = await start('helm', ['template', ...flags, '--', name, folder], { input: JSON.stringify(values) });
    const { status, stdout, stderr } = outcome ?? refuseMissing('helm');
    // Only what the chart itself causes may be kept as its result.
    if (status === null || (status !== 0 && MACHINE_FAULT.test(stderr)))
      refuse('helm-failed', aboutFile(), `Helm did not finish rendering "${name}". ${stderr}`, 'Try again.');
    if (status !== 0) {
      const message = stderr.replace(/^(?!Error)[^]*?^(?=Error)/m, '').replace(/\s*Use --debug.*/, '');
      return quotable(message.replaceAll(folder, '.'), likelySecrets(values)).slice(0, MAX_MESSAGE);
    }
    const texts = stdout.toString().split(/^---\r?\n(?=# Source: )/m);
    return texts.map((text) => ({ template: /^# Source: [^/\n]*\/(.*)/.exec(text)?.[1] ?? 'Chart.yaml', text }));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function failureOf(failure: string, files: ChartFiles): FailedChart {
  const named = [...files.keys()].filter(
    (path) => isTemplate(path) && failure.includes(`/${path.replace(/.*(?=templates\/)/, '')}`),
  );
  const usesLookup =
    !failure.includes('parse error') && named.some((path) => /\blookup\s+["$.(]/.test(textOfFile(files, path) ?? ''));
  const lacksDependencies = failure.includes('but missing in charts/');
  return { failure, ...(usesLookup && { usesLookup }), ...(lacksDependencies && { lacksDependencies }) };
}

/** What a chart itself contains is public. */
function secretsAmong(values: Values, files: ChartFiles): string[] {
  const long = likelySecrets(values).filter((text) => text.length >= MIN_SECRET && !isMadeUp(text));
  return long.filter((text) => ![...files.values()].some((content) => Buffer.from(content).includes(text)));
}

async function renderTwice(packaged: ChartFiles, input: ChartInput, target: ChartTarget): Promise<Render> {
  const { name, namespace, options = {} } = input;
  const unpacked = withSubchartsUnpacked(packaged, aboutFile());
  const [asked, linked, inFiles] = [
    apisAskedBy(unpacked),
    schemasWithLinks(unpacked),
    valuesInFiles(unpacked, options),
  ];
  if (typeof inFiles === 'string') return { failure: `The chart has no values file ${inFiles}.` };
  const absent = asked.filter((api) => !target.apis?.includes(api));
  const files = new Map(
    withoutApis(options.alias ? withMetadata(unpacked, { name: options.alias }) : unpacked, absent),
  );
  for (const path of files.keys())
    if (linked.includes(path) || (options.skipsSchema && path.endsWith('values.schema.json'))) files.delete(path);
  if (options.replacesDefaults) files.set('values.yaml', Buffer.from(JSON.stringify(inFiles)));
  const values = options.replacesDefaults ? input.values : mergeValues(inFiles, input.values);

  const flags = flagsOf(input, target, absent);
  const first = await template(files, name, flags, values);
  if (typeof first === 'string') {
    // A chart that insists on an API is rendered with it. Its objects then show what the cluster lacks.
    const wanted = absent.filter((api) => isCustomApi(api) && first.includes(api.slice(0, api.indexOf('/'))));
    if (wanted.length > 0)
      return renderTwice(packaged, input, { ...target, apis: [...(target.apis ?? []), ...wanted] });
    return failureOf(first, files);
  }
  const second = await template(withLaterClock(files), name, flags, values);
  try {
    const printed = pairedDocuments(first, typeof second === 'string' ? [] : second);
    const documents = options.postRenderers
      ? await postRendered(printed, options.postRenderers, likelySecrets(values))
      : printed;
    if (typeof documents === 'string') return { failure: documents.slice(0, MAX_MESSAGE), isInPatch: true };
    const objects = chartObjectsOf(documents, namespace, target.kubernetesVersion, secretsAmong(values, files));
    return { objects, ...(linked.length > 0 && !options.skipsSchema && { lacksSchema: true }) };
  } catch (thrown) {
    if (!(thrown instanceof KeelsonError) || thrown.findings[0]?.code === 'missing-program') throw thrown;
    return { failure: thrown.findings.map(({ file = '', message }) => `${file}: ${message}`).join('\n') };
  }
}

/** Refuses only if Helm is missing or does not finish. */
export function renderChart(files: ChartFiles, input: ChartInput, target: ChartTarget): Promise<Render> {
  return limit(async () => {
    const render = await renderTwice(files, input, target);
    if (!('failure' in render) || render.isInPatch) return render;
    const lenient = await renderTwice(withoutDemands(withSubchartsUnpacked(files, aboutFile())), input, target);
    return 'failure' in lenient ? render : { ...lenient, despite: render };
  });
}
