import { TerraformElement, type TerraformResource } from 'cdktf';
import { addressOf } from './context';
import { interpolate } from './text';

/** Imports a resource if the expression `candidates` has an element. The `importFrom` of cdktf has no `for_each`. */
export class ImportBlock extends TerraformElement {
  constructor(
    private readonly resource: TerraformResource,
    private readonly candidates: string,
    private readonly importId: string,
  ) {
    super(resource, 'import');
  }

  override toTerraform(): object {
    return { import: [{ for_each: interpolate(this.candidates), to: addressOf(this.resource), id: this.importId }] };
  }
}
