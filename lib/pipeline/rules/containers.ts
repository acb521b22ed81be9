import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { blankIn } from '../../model/findings/blanks';
import { error, type Finding, lowered, withCause } from '../../model/findings/finding';
import { at, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { isMadeUp } from '../../model/text/made-up';
import { containersOf, podSpecOf } from '../order/pod-needs';
import { parseQuantity } from '../schemas/quantity';

// What the API server accepts in a container, and the kubelet cannot start.

const REGISTRY = /^([^/]*[.:][^/]*|localhost)\//;
const NAME_AND_TAG = /^[a-z\d][-a-z\d._/]*(?<![-._/])(:\w[-\w.]{0,127})?(@[a-z\d]+:[\da-f]{32,})?$/;
/** A variable, a template, or a word that a tool replaces. OpenShift fills in an empty image. */
const FILLED_IN_LATER = /[$<{%]|ENC\[|^[A-Z_][-A-Z\d_]*(:|$)|^\s*$|^ko:/;
const LEAST_MEMORY = 1e6;

function wrongImage(object: PlannedObject, container: unknown, { isOpenWorld }: AnyCluster): Finding[] {
  const image = textAt(container, 'image') ?? '';
  if (NAME_AND_TAG.test(image.replace(REGISTRY, ''))) return [];
  if (FILLED_IN_LATER.test(image) || blankIn(image) !== undefined || isMadeUp(image)) return [];
  const isIncomplete = /^[:/]|[:/]$|\/:/.test(image);
  // The defaults of a dependency may have the missing part.
  if (isIncomplete && object.source?.release.local?.lacksDependencies) return [];
  const message = `${describeObject(object.manifest)} has the image "${image}", which is no valid name. Its pods do not start.`;
  const fix = 'Write it as REGISTRY/NAME:TAG, with the name in lower case.';
  const finding = withCause(error('invalid-field', object, message, fix), image);
  return [isOpenWorld && isIncomplete ? lowered(finding, 'a tool may set the missing part on the cluster') : finding];
}

function tinyLimit(object: PlannedObject, container: unknown): Finding[] {
  const limit = at(container, 'resources', 'limits', 'memory');
  const bytes = typeof limit === 'string' || typeof limit === 'number' ? parseQuantity(limit) : NaN;
  if (!(bytes > 0 && bytes < LEAST_MEMORY)) return [];
  const message = `${describeObject(object.manifest)} has a memory limit of ${String(limit)}, which is ${bytes} bytes. Its pods do not start.`;
  return [error('invalid-field', object, message, 'Use a unit such as Mi or Gi.')];
}

export const checkContainers = (cluster: AnyCluster): Finding[] =>
  gather(objectsOf(cluster), (object) =>
    containersOf(podSpecOf(object.manifest)).flatMap((container) => [
      ...wrongImage(object, container, cluster),
      ...tinyLimit(object, container),
    ]),
  );
