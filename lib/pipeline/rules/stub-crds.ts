import type { Release } from '../../model/cluster/stages';
import { at, type Manifest, textAt } from '../../model/kubernetes/manifest';

// CRDs that somebody wrote by hand, with only a few of the real fields.

/** A generator leaves labels, annotations or descriptions. */
export const isStub = (crd: Manifest): boolean => !/"(labels|annotations|description)":/.test(JSON.stringify(crd));

/** It only makes the kind exist early, and an unread chart with the name of its API group installs the real one. */
export function isReplacedStub({ spec, metadata }: Manifest, releases: readonly Release[]): boolean {
  const words = textAt(spec, 'group')?.split('.') ?? [];
  return (
    releases.some(({ render, chart }) => !render && words.includes(chart.name.replace(/-operator$/, ''))) &&
    !Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith('controller-gen.')) &&
    !JSON.stringify(at(spec, 'versions') ?? []).includes('"description":"')
  );
}
