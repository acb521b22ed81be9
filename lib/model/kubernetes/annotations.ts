/** A list of objects that must be applied first. Tools that build on kpt's inventory read it. */
export const DEPENDS_ON = 'config.kubernetes.io/depends-on';

/** The comment by which image automation finds an image. */
export const IMAGE_MARKER = '$imagepolicy';
export const MARKER_FIX =
  'Keep the file outside the tree, in a folder that a unit applies with "source: { repo: cluster.repo, path }", and let the automation update that path.';
