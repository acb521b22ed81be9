import { Construct } from 'constructs';
import type { UnitSpec } from '../../model/cluster/spec';
import type { Finding } from '../../model/findings/finding';
import { CallSite } from './origin';
import { checkProps, refuseProps, type Rule } from './props';
import { enclosingUnit, type Unit } from './unit';

/** @internal */
export type Contribution = Partial<
  Pick<UnitSpec, 'objects' | 'copiedFiles' | 'kustomizeFolders' | 'releases' | 'secrets'> & {
    readonly findings: readonly Finding[];
  }
>;

/** Content of a unit that is not a cdk8s ApiObject. */
export abstract class UnitPart extends Construct {
  /** @internal */
  protected readonly origin: CallSite;
  /** @internal */
  protected readonly unit: Unit;

  /** @internal */
  protected constructor(scope: Construct, id: string, schema: Rule, props: unknown) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, schema, props);
    const unit = enclosingUnit(scope, origin);
    super(scope, id);
    this.origin = origin;
    this.unit = unit;
  }

  /** @internal */
  protected requireNamespace(): string {
    const cause = `Unit "${this.unit.name}" has no namespace to put this in.`;
    return this.unit.namespace ?? refuseProps(this.origin, cause, 'Set "namespace" on the unit.');
  }

  /** @internal */
  abstract _contribute(): Contribution;
}
