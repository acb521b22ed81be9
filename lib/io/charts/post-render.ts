// Runs a release's patches over what Helm has printed, with kustomize as the engine does.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { uniqueBy } from '../../model/collections';
import { STEP_FIELDS } from '../../model/kubernetes/kustomization-fields';
import { at, isRecord, listAt, type Values } from '../../model/kubernetes/manifest';
import { quotable } from '../../model/secrets/hide';
import { likelySecrets } from '../../model/secrets/values';
import { readGoYaml } from '../../model/text/yaml-go';
import { toYamlDocuments } from '../../model/text/yaml-text';
import { isInCrdsFolder } from '../../pipeline/charts/facts';
import type { RenderedDocument } from '../../pipeline/charts/masks';
import { kustomize } from '../programs/kustomize';
import { writeFiles } from './package';

/** Tells which document an object was, because a patch may rename or delete it. */
const PLACE = 'keelson/place';

/** What kustomize says about the way in which the steps are put together. */
const NOISE = /^# Warning.*\n|accumulating resources: .*recursed accumulation of path '[^']*': /gm;

function marked(document: unknown, place: number): unknown {
  const [metadata, annotations] = [at(document, 'metadata'), at(document, 'metadata', 'annotations')];
  if (!isRecord(document) || !isRecord(metadata)) return document;
  return {
    ...document,
    metadata: { ...metadata, annotations: { ...(isRecord(annotations) && annotations), [PLACE]: String(place) } },
  };
}

function takeMark(document: unknown): number {
  const [metadata, annotations] = [at(document, 'metadata'), at(document, 'metadata', 'annotations')];
  if (!isRecord(metadata) || !isRecord(annotations)) return NaN;
  const { [PLACE]: place, ...rest } = annotations;
  if (Object.keys(rest).length > 0) metadata.annotations = rest;
  else delete metadata.annotations;
  return Number(place);
}

/** Only what is inline reaches kustomize, so it reads no other file. */
function kustomizationOf(step: Values, resource: string): string {
  const inline = (field: string): unknown[] | undefined =>
    step[field] === undefined
      ? undefined
      : listAt(step, field).map((entry) => ({ patch: at(entry, 'patch'), target: at(entry, 'target') }));
  return JSON.stringify({
    resources: [resource],
    ...Object.fromEntries(STEP_FIELDS.map((field) => [field, step[field]])),
    patches: inline('patches'),
    // These come after the labels and the prefixes.
    patchesJson6902: inline('latePatches'),
  });
}

async function patched(
  documents: readonly unknown[],
  steps: readonly Values[],
  secrets: readonly string[],
): Promise<unknown[] | string> {
  const folder = mkdtempSync(join(tmpdir(), 'keelson-patch-'));
  try {
    // Each step includes the one before, so that a patch can name an object as it was before a prefix.
    const files = steps.map((step, index): [string, string] => [
      `${index}/kustomization.yaml`,
      kustomizationOf(step, index === 0 ? 'objects.yaml' : `../${index - 1}`),
    ]);
    files.push(['0/objects.yaml', toYamlDocuments(documents.map(marked))]);
    writeFiles(folder, new Map(files.map(([path, text]) => [path, Buffer.from(text)])));
    const { status, stdout, stderr } = await kustomize([join(folder, String(steps.length - 1))]);
    if (status !== 0)
      return quotable(stderr.replaceAll(folder, '.').replace(NOISE, ''), [...secrets, ...likelySecrets(steps)]);
    return readGoYaml(stdout.toString(), { path: '' });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Gives kustomize's message if it fails. The CRDs of the crds folder are not patched. */
export async function postRendered(
  all: readonly RenderedDocument[],
  steps: readonly Values[],
  secrets: readonly string[],
): Promise<RenderedDocument[] | string> {
  // A hook may have the name of another object, which kustomize would refuse.
  const idOf = ({ document }: RenderedDocument): string =>
    JSON.stringify([at(document, 'kind'), at(document, 'metadata', 'namespace'), at(document, 'metadata', 'name')]);
  const chosen = uniqueBy(
    all.filter((one) => !isInCrdsFolder(one)),
    idOf,
  );
  const documents = chosen.map(({ document }) => document);
  const first = await patched(documents, steps, secrets);
  if (typeof first === 'string') return first;
  const isStable = chosen.every(({ document, again }) => document === again);
  const second = isStable
    ? []
    : await patched(
        chosen.map(({ again }) => again),
        steps,
        secrets,
      );
  const others = new Map((typeof second === 'string' ? [] : second).map((document) => [takeMark(document), document]));
  const results = first.map((document) => {
    const place = takeMark(document);
    return { template: chosen[place]?.template ?? 'Chart.yaml', document, again: others.get(place) ?? document };
  });
  return [...all.filter((one) => !chosen.includes(one)), ...results];
}
