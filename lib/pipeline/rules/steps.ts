import { type ChartHandling, type Phase, phasesOf, weightOf } from '../../model/charts/handling';
import { isRecord, listAt, type Manifest } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { claimNameOf, podNeeds, podSpecOf } from '../order/pod-needs';

// When the objects of one release or one unit are applied, by their hooks and waves.

export const FIRST_INSTALL: readonly Phase[] = ['before', 'during', 'after'];

/** When a first install applies an object. Steps compare part by part. */
export type Step = readonly [phase: number, weight: number];

export function stepOf({ metadata }: Manifest, handling: ChartHandling): Step | undefined {
  const phases = phasesOf(metadata, handling);
  const phase = FIRST_INSTALL.findIndex((one) => (phases ?? ['during']).includes(one));
  return phase < 0 ? undefined : [phase, phases || !handling.isRelease ? weightOf(metadata, handling) : 0];
}

export const comesAfter = ([phase, weight]: Step, [otherPhase, otherWeight]: Step): boolean =>
  (phase - otherPhase || weight - otherWeight) > 0;

/** The needs without which a pod does not start. A missing pull secret stops no public image. */
export function startNeeds(manifest: Manifest): Ref[] {
  const pod = podSpecOf(manifest);
  const claims = listAt(pod, 'volumes').flatMap((volume) => claimNameOf(volume) ?? []);
  const { namespace = '' } = manifest.metadata;
  return isRecord(pod)
    ? [...podNeeds({ ...pod, imagePullSecrets: [] }, namespace), ...claims.map((name) => Ref.claim(namespace, name))]
    : [];
}
