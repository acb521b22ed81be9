import { objectsOf } from '../../model/cluster/queries';
import type { PlacedCluster } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding, lowered } from '../../model/findings/finding';
import { IMAGE_MARKER, MARKER_FIX } from '../../model/kubernetes/annotations';
import { isKind } from '../../model/kubernetes/manifest';

/** Flux commits to the files with markers. In the tree the next synth undoes that, and beside it nothing applies it. */
export function reviewImageAutomation(cluster: PlacedCluster): Finding[] {
  if (!objectsOf(cluster).some(({ manifest }) => isKind(manifest, 'image.toolkit.fluxcd.io', 'ImageUpdateAutomation')))
    return [];
  return gather(cluster.units, (unit) => {
    const marked = unit.copiedFiles.find(({ content }) => Buffer.from(content).includes(IMAGE_MARKER));
    if (!marked) return [];
    const message = `${marked.path} has a marker for image automation, but the cluster gets a copy of that file. The next synth would undo each update of the copy.`;
    const finding = error('image-automation', unit, message, MARKER_FIX);
    return [unit.hasTemplate ? lowered(finding, 'the cluster may still follow its old repository') : finding];
  });
}
