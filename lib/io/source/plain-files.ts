import { collecting, warning } from '../../model/findings/finding';
import { at, isRecord, textAt } from '../../model/kubernetes/manifest';
import { looksLikeObject } from '../../model/kubernetes/objects';
import { readGoYaml } from '../../model/text/yaml-go';
import type { Content } from './content';

/** Reads a file as an engine does that has no kustomization to go by. A file that holds no object is skipped. */
export function addPlainFile(file: string, content: Content): void {
  const text = collecting(content.findings, () => content.repository.text(file)) ?? '';
  const isManifest =
    ['apiVersion', 'kind', 'metadata'].every((word) => text.includes(word)) &&
    !text.includes('+argocd:skip-file-rendering');
  if (
    !text.includes('metadata') &&
    /^apiVersion: (?!kustomize)[^]*^kind: |^kind: [^]*^apiVersion: (?!kustomize)/m.test(text)
  ) {
    const message = 'It has no "metadata", so the engine skips it without a word.';
    const fix = 'Check the spelling.';
    content.findings.push(warning('invalid-object', { origin: content.originOf(file) }, message, fix));
  }
  if (isManifest) content.files.add(file);
  if (isManifest && text.split(/^---/m).some((part) => /^kind:[^]*^kind:/m.test(part))) {
    const message = 'One document has "kind" twice. The engine mixes the two objects, and never applies the first.';
    const fix = 'Put a line with "---" between them.';
    content.findings.push(warning('invalid-object', { origin: content.originOf(file) }, message, fix));
  }
  const documents = isManifest ? collecting(content.findings, () => readGoYaml(text, content.originOf(file))) : [];
  for (const document of documents?.filter(looksLikeObject) ?? []) addDocument(document, file, content);
}

/** The engine names generated objects itself. */
function addDocument(document: unknown, file: string, content: Content): void {
  const [metadata, prefix] = [at(document, 'metadata'), textAt(document, 'metadata', 'generateName')];
  content.add(
    prefix && isRecord(metadata)
      ? { ...(document as object), metadata: { name: `${prefix}generated`, ...metadata } }
      : document,
    file,
  );
}
