/** A list of objects that must be applied first. Tools that build on kpt's inventory read it. */
export const DEPENDS_ON = 'config.kubernetes.io/depends-on';
