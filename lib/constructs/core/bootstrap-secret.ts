import type { Construct } from 'constructs';
import { textEntry } from '../../model/secrets/secret';
import { secretRule, shape } from './props';
import { dnsName, labels, mapOf, optional, secretKey, text } from './rules';
import { SecretValue } from './secret-value';
import { UnitPart, type Contribution } from './unit-part';

/** The props of `BootstrapSecret`. */
export interface BootstrapSecretProps {
  /** @default the id */
  readonly name?: string;
  /** A SecretValue arrives byte for byte. Plain text is for keys that are not secret: it is written to cdk.tf.json. */
  readonly data: Readonly<Record<string, SecretValue | string>>;
  /** @default 'Opaque' */
  readonly type?: string;
  /** @default none */
  readonly labels?: Readonly<Record<string, string>>;
}

const PROPS = shape<BootstrapSecretProps>({
  name: dnsName,
  data: mapOf(
    secretKey,
    secretRule(
      (value) => typeof value === 'string' || value instanceof SecretValue,
      'It must be a SecretValue or text.',
      "Use SecretValue.fromVariable('name') or SecretValue.fromFile('path').",
    ),
  ),
  type: optional(text),
  labels: optional(labels),
});

/** A Secret in the unit's namespace that Terraform creates before the engine starts. It never appears in Git. */
export class BootstrapSecret extends UnitPart {
  readonly name: string;
  readonly namespace: string;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: BootstrapSecretProps,
  ) {
    super(scope, id, PROPS, { ...props, name: props.name ?? id });
    this.name = props.name ?? id;
    this.namespace = this.requireNamespace();
  }

  /** @internal */
  _contribute(): Contribution {
    const { name, namespace, origin } = this;
    const entries = Object.entries(this.props.data).map(
      ([key, value]) => [key, typeof value === 'string' ? textEntry(value) : value.reference] as const,
    );
    return {
      secrets: [
        {
          name,
          namespace,
          type: this.props.type,
          labels: this.props.labels,
          data: Object.fromEntries(entries),
          origin,
        },
      ],
    };
  }
}
