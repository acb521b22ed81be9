import type { CredentialsPlan, KeyAlgorithm } from '../../model/git/repo';
import type { SecretPlace } from '../../model/secrets/secret';
import type { SecretHandle } from './handles';
import { CallSite } from './origin';
import { checkProps, secretRule, shape, type Rule } from './props';
import { flag, oneOf, optional, text, wholeNumber } from './rules';
import { secretHandle } from './secret-handle';
import { secretValue, type SecretValue } from './secret-value';

/** The options of `GitCredentials.generatedKey`. */
export interface GeneratedKeyOptions {
  /** @default 'ed25519' */
  readonly algorithm?: KeyAlgorithm;
  /**
   * Change this to replace the key.
   * @default 1
   */
  readonly revision?: number;
  /**
   * Whether the key may push.
   * @default false
   */
  readonly write?: boolean;
}

/** The options of `GitCredentials.privateKey`. */
export interface PrivateKeyOptions {
  /**
   * The public half as one OpenSSH line, which Terraform registers on GitHub or GitLab.
   * @default the file beside the private key's, with `.pub` added
   */
  readonly publicKey?: string;
  /**
   * Whether the key may push.
   * @default false
   */
  readonly write?: boolean;
}

export const publicKey: Rule = secretRule(
  (key) => typeof key === 'string' && /^(ssh|ecdsa)-\S+ [A-Za-z0-9+/]+=*( .*)?$/.test(key.trim()),
  'It is not a public key.',
  'Pass the one line of the ".pub" file.',
);

const GENERATED_KEY = shape<GeneratedKeyOptions>({
  algorithm: optional(oneOf(['ed25519', 'ecdsa-p256', 'ecdsa-p384', 'ecdsa-p521', 'rsa-4096'])),
  revision: optional(wholeNumber(1, 2 ** 31 - 1)),
  write: optional(flag),
});

const PRIVATE_KEY = shape<PrivateKeyOptions & { privateKey: SecretValue }>({
  privateKey: secretValue,
  publicKey: optional(publicKey),
  write: optional(flag),
});

/** Most hosts take any name with a token. */
const TOKEN_USER = 'git';

const BASIC = shape<{ username: string; password: SecretValue }>({ username: text, password: secretValue });

/** How a cluster logs in to a Git repository. */
export class GitCredentials {
  /** An SSH key that Terraform generates for each cluster, and keeps in its state. */
  static generatedKey(options: GeneratedKeyOptions = {}): GitCredentials {
    checkProps(new CallSite('GitCredentials.generatedKey'), GENERATED_KEY, options);
    const { algorithm = 'ed25519', revision = 1, write = false } = options;
    return new GitCredentials({ type: 'generatedKey', algorithm, revision, write });
  }

  /** An SSH key of your own, without a passphrase. It stays out of the state. */
  static privateKey(privateKey: SecretValue, options: PrivateKeyOptions = {}): GitCredentials {
    checkProps(new CallSite('GitCredentials.privateKey'), PRIVATE_KEY, { ...options, privateKey });
    const { write = false } = options;
    return new GitCredentials({
      type: 'privateKey',
      privateKey: privateKey.reference,
      publicKey: options.publicKey?.trim(),
      write,
    });
  }

  /** A user name and a password, over HTTPS. */
  static basic(username: string, password: SecretValue): GitCredentials {
    checkProps(new CallSite('GitCredentials.basic'), BASIC, { username, password });
    return new GitCredentials({ type: 'basic', username, password: password.reference });
  }

  /** An access token, over HTTPS. `GitRepo.bitbucket` adds the user name that its host wants. */
  static token(token: SecretValue): GitCredentials {
    return GitCredentials.basic(TOKEN_USER, token);
  }

  /**
   * A Secret that Git delivers, such as a SopsSecret, so that a new repository takes no deploy. It must have the keys that
   * the engine reads. Not for the repository that the cluster follows.
   */
  static secret(secret: SecretHandle): GitCredentials {
    checkProps(new CallSite('GitCredentials.secret'), secretHandle, secret);
    return new GitCredentials(undefined, { name: secret.name, namespace: secret.namespace });
  }

  // The published type has no other member, so any value would pass for one.
  declare private readonly brand: never;

  private constructor(
    /** @internal */
    readonly plan: CredentialsPlan | undefined,
    /** @internal */
    readonly loginSecret?: SecretPlace,
  ) {}

  /** @internal */
  _forTokenUser(username: string): GitCredentials {
    const { plan } = this;
    return plan?.type === 'basic' && plan.username === TOKEN_USER ? new GitCredentials({ ...plan, username }) : this;
  }
}

export const gitCredentials: Rule = secretRule(
  (value) => value instanceof GitCredentials,
  'It must be a GitCredentials.',
  'Use GitCredentials.generatedKey(), .privateKey(…), .basic(…) or .token(…).',
);
