import { TerraformStack } from 'cdktf';
import { refuse, type Origin } from '../model/findings/finding';

/** jsii marks each class of cdktf and of cdktn with its full name. */
const libraryOf = (type: object): string | undefined =>
  (Reflect.get(type, Symbol.for('jsii.rtti')) as { fqn: string } | undefined)?.fqn.split('.')[0];

/** A stack of CDK Terrain calls methods that the resources of CDKTF lack. */
export function refuseOtherLibrary(stack: TerraformStack, origin: Origin): void {
  if (libraryOf(stack.constructor) !== 'cdktn' || libraryOf(TerraformStack) === 'cdktn') return;
  const fix = 'Use a ClusterStack; or install "cdktf@npm:cdktn", and import it as cdktf everywhere.';
  refuse('misplaced', { origin }, 'This stack comes from cdktn, and cannot contain the resources of cdktf.', fix);
}
