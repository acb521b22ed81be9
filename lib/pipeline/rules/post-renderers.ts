import type { ChartObject } from '../../model/charts/render';
import type { AnyCluster, Release } from '../../model/cluster/stages';
import { type Finding, warning, withCause } from '../../model/findings/finding';
import { describeTarget } from '../../model/kubernetes/kustomization-fields';
import { at, isRecord, listAt, textAt } from '../../model/kubernetes/manifest';

// kustomize passes over a post-renderer's patch if its target selects nothing in the chart.

/** A target may also be a regular expression. */
const PLAIN_NAME = /^[-\w]+$/;
/** After such a patch, the render no longer has the object that a target selected. */
const REMOVES_OR_RENAMES = /\$patch\W+delete|\/metadata\/name|\/kind\b|allow(Name|Kind)Change/;

function selects(target: unknown, { manifest: { kind, metadata }, omitsNamespace }: ChartObject): boolean {
  const fits = (field: string, own: string | undefined): boolean => {
    const wanted = textAt(target, field) ?? '';
    return !PLAIN_NAME.test(wanted) || own === undefined || wanted === own;
  };
  // Helm gives an object the namespace of the release only after the post-renderers.
  const namespace = omitsNamespace ? 'default' : metadata.namespace;
  return fits('kind', kind) && fits('name', metadata.name) && fits('namespace', namespace);
}

function idlePatchesOf(release: Release): Finding[] {
  const { render, options, hasHiddenValues, name } = release;
  const patches = options?.postRenderers?.flatMap((step) => listAt(step, 'patches')) ?? [];
  if (!render || hasHiddenValues || REMOVES_OR_RENAMES.test(JSON.stringify(patches))) return [];
  return patches
    .map((patch) => at(patch, 'target'))
    .filter(isRecord)
    .filter((target) => textAt(target, 'name') && !render.objects.some((object) => selects(target, object)))
    .map(describeTarget)
    .map((target) => {
      const message = `The patch for ${target} matches no object in the chart of "${name}", so it has no effect.`;
      const fix =
        'Correct its target, or delete it. Leave the namespace out of a target if the template does not write one.';
      return withCause(warning('no-effect', release, message, fix), target);
    });
}

export function checkPostRenderers({ units, isOpenWorld }: AnyCluster): Finding[] {
  return (isOpenWorld ? units : []).flatMap(({ releases }) =>
    releases
      // A dependency that the chart's folder lacks is rendered apart, and may have the object.
      .filter((one) => one.installation && !releases.some((other) => other.isDependency && other.name === one.name))
      .flatMap(idlePatchesOf),
  );
}
