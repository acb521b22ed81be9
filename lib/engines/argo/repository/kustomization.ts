import { Content } from '../../../io/source/content';
import { build, extend, libertiesIn } from '../../../io/source/kustomize';
import type { Kustomization } from '../../../io/source/stage';
import { resolvePath, type Tree } from '../../../io/source/tree';
import { error, warning, withCause } from '../../../model/findings/finding';
import { LIBERTIES } from '../../../model/kubernetes/kustomization-fields';
import { at, isRecord, listAt, mergeValues, textsAt, type Values } from '../../../model/kubernetes/manifest';
import type { ReaderContext } from '../../kit';

/** Such as `nginx=example.com/nginx:1.27`. */
function imageOf(text: string): Values {
  const [, old, name = '', newTag, digest] = /^(?:([^=]*)=)?(.*?)(?::([^:/@]*))?(?:@(.*))?$/.exec(text) ?? [];
  return { name: old ?? name, newName: old === undefined ? undefined : name, newTag, digest };
}

/** What Argo CD does with "kustomize edit". */
function edited(own: Kustomization, settings: unknown, tree: Tree, folder: string): Kustomization {
  const replacing = (field: string, given: readonly unknown[]): unknown[] => [
    ...listAt(own, field).filter((entry) => !given.some((other) => at(other, 'name') === at(entry, 'name'))),
    ...given,
  ];
  const [images, labels] = [textsAt(settings, 'images').map(imageOf), at(settings, 'commonLabels')];
  const replicas = listAt(settings, 'replicas').map((entry) => ({
    name: at(entry, 'name'),
    count: Number(at(entry, 'count')),
  }));
  const isThere = (path: string): boolean =>
    at(settings, 'ignoreMissingComponents') !== true || tree.kindOf(resolvePath(folder, path)) !== undefined;
  const result = extend(own, {
    ...Object.fromEntries(
      ['namePrefix', 'nameSuffix', 'namespace', 'patches'].map((field) => [field, at(settings, field)]),
    ),
    commonAnnotations:
      at(settings, 'commonAnnotations') &&
      mergeValues(...[own.commonAnnotations, at(settings, 'commonAnnotations')].filter(isRecord)),
    components: textsAt(settings, 'components').filter(isThere),
    labels: labels ? [{ pairs: labels, includeSelectors: at(settings, 'labelWithoutSelector') !== true }] : undefined,
  });
  return {
    ...result,
    ...(images.length > 0 && { images: replacing('images', images) }),
    ...(replicas.length > 0 && { replicas: replacing('replicas', replicas) }),
  };
}

/** Builds a folder with the "kustomize" settings of a source. */
export async function addKustomization(
  source: unknown,
  tree: Tree,
  folder: string,
  namespace: string,
  content: Content,
  { stage, sources }: ReaderContext,
): Promise<void> {
  let given: Kustomization | undefined;
  const top = stage.stage(tree, folder, content.origin, (own) => {
    given = own;
    return edited(own ?? {}, at(source, 'kustomize'), tree, folder);
  });
  if (at(source, 'kustomize') === undefined) stage.refuseIfEmpty(top, given);
  for (const { document, file } of await build(stage, top, content, namespace)) content.add(document, file);
  for (const { type, what, origin } of at(source, 'plugin') ? [] : libertiesIn(top)) {
    const [option, isSet, cause] = LIBERTIES[type];
    if (sources.texts.find(isSet).length > 0) continue;
    const message = `${what} ${cause}. Argo CD refuses that without the option ${option}, which this repository does not set.`;
    const fix = `Add the option to kustomize.buildOptions in argocd-cm. If that is done elsewhere, suppress this.`;
    content.findings.push(
      withCause(
        (type === 'outside' ? error : warning)(
          'unsupported',
          { origin: { ...origin, path: content.origin.path } },
          message,
          fix,
        ),
        option,
      ),
    );
  }
}
