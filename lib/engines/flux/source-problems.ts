import { wordInPlaceOfVersion } from '../../model/charts/version-words';
import type { Problem } from '../../model/findings/finding';
import { type Manifest, textAt } from '../../model/kubernetes/manifest';
import { isPlaceholder } from '../../model/kubernetes/substitution';

/** What the source controller refuses in a source that its schema allows. */
export function sourceProblems({ kind, spec }: Manifest): Problem[] {
  const [url = '', type = 'default'] = ['url', 'type'].map((field) => textAt(spec, field));
  if (isPlaceholder(url + type)) return [];
  if (kind === 'HelmRepository' && url.startsWith('oci://') !== (type === 'oci'))
    return [
      {
        cause: 'Its "type" must be "oci" if its "url" starts with oci://, and only then.',
        fix: 'Correct one of the two.',
      },
    ];
  if (kind === 'OCIRepository' && /^oci:\/\/[^/]+\/.*[:@]/.test(url))
    return [{ cause: 'Its "url" must not contain a tag or a digest.', fix: 'Move that to "ref".' }];
  return [];
}

/** A chart from Git or a bucket has no version to choose. */
export const versionProblems = ({ spec }: Manifest): Problem[] =>
  textAt(spec, 'chart', 'spec', 'sourceRef', 'kind') === 'HelmRepository'
    ? wordInPlaceOfVersion(textAt(spec, 'chart', 'spec', 'version'))
    : [];
