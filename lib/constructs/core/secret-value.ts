import { refuse } from '../../model/findings/finding';
import type { SecretReference } from '../../model/secrets/secret';
import { CallSite } from './origin';
import { checkProps, secretRule, shape, type Rule } from './props';
import { optional, wholeNumber } from './rules';

/** What every SecretValue takes. */
export interface SecretValueOptions {
  /**
   * Change this after changing the value. Terraform keeps no copy of a secret, so it cannot see that by itself.
   * @default 1
   */
  readonly revision?: number;
}

const OPTIONS = shape<SecretValueOptions>({ revision: optional(wholeNumber(1, 2 ** 31 - 1)) });
const RESERVED_VARIABLES = ['count', 'depends_on', 'for_each', 'lifecycle', 'locals', 'providers', 'source', 'version'];

const VARIABLE = shape<{ name: string }>({
  name: secretRule(
    (name) =>
      typeof name === 'string' &&
      /^[a-zA-Z_]\w*$/.test(name) &&
      !name.startsWith('TF_VAR_') &&
      !RESERVED_VARIABLES.includes(name),
    'It cannot be the name of a Terraform variable.',
    'Pass a name of letters, digits and "_", without the TF_VAR_ prefix; not the secret itself.',
  ),
});

const FILE = shape<{ path: string }>({
  path: secretRule(
    (path) => typeof path === 'string' && /^[^\n]+$/.test(path),
    'It is not a path.',
    "Pass the file's path, not its content.",
  ),
});

let refusals = 0;

/**
 * How often a SecretValue has refused to become part of a manifest. cdk8s passes on only the text of an error.
 * @internal
 */
export const secretRefusals = (): number => refusals;

/** Where Terraform finds a secret at deploy time. The value never passes through Keelson, Git or the state. */
export class SecretValue {
  /** The value of the Terraform variable `name`: set `TF_VAR_<name>` when you deploy. */
  static fromVariable(name: string, options: SecretValueOptions = {}): SecretValue {
    checkProps(new CallSite('SecretValue.fromVariable'), VARIABLE, { name });
    return new SecretValue('variable', name, options);
  }

  /** The content of a file. A relative path starts at the project's folder, and `~/` at the home folder. */
  static fromFile(path: string, options: SecretValueOptions = {}): SecretValue {
    checkProps(new CallSite('SecretValue.fromFile'), FILE, { path });
    return new SecretValue('file', path, options);
  }

  /** @internal */
  readonly reference: SecretReference;

  private constructor(from: SecretReference['from'], location: string, options: SecretValueOptions) {
    checkProps(new CallSite('SecretValue'), OPTIONS, options);
    this.reference = { from, location, revision: options.revision ?? 1 };
  }

  /**
   * cdk8s calls this on any value that has it, when it writes an object.
   * @internal
   */
  resolve(): never {
    refusals++;
    throw new Error('A SecretValue cannot be part of a manifest.');
  }

  /** Always throws, like `toString`. */
  toJSON(): never {
    return this.toString();
  }

  /** Always throws: in a template string, a SecretValue would silently become the wrong text. */
  toString(): never {
    const message = 'A SecretValue cannot be part of a string or an object: synth does not know its value.';
    const fix = 'Put it in a BootstrapSecret, and refer to that Secret.';
    return refuse('secret-in-git', { origin: new CallSite('SecretValue') }, message, fix);
  }
}

export const secretValue: Rule = secretRule(
  (value) => value instanceof SecretValue,
  'It must be a SecretValue. A literal secret would be written to cdk.tf.json.',
  "Use SecretValue.fromVariable('name') or SecretValue.fromFile('path').",
);
