import type { Login } from '../cluster/engine-view';
import { gather, uniqueBy } from '../collections';
import type { Origin } from '../findings/finding';
import type { RepoPlan } from '../git/repo';

/** Where Terraform finds a secret at deploy time. It never holds the value. */
export interface SecretReference {
  readonly from: 'variable' | 'file';
  /** The variable's name or the file's path. */
  readonly location: string;
  readonly revision: number;
}

/** A Secret in the cluster. */
export interface SecretPlace {
  readonly name: string;
  readonly namespace?: string;
}

/** One key of a Secret that Terraform creates. */
export type SecretEntry =
  | { readonly from: 'text'; readonly text: string }
  | { readonly from: 'generatedKey' | 'publicKey'; readonly repo: RepoPlan }
  // The generated key of the Git server in the cluster: either half, or its entry for `host` after `text`.
  | { readonly from: 'hostKey' | 'hostPublicKey' }
  | { readonly from: 'knownHosts'; readonly text: string; readonly host: string }
  | (SecretReference & {
      /**
       * `line` drops what editors add around one line: a byte-order mark and the line end.
       * `pem` also turns CRLF into LF and ends the text with one line end. Absent: byte for byte.
       */
      readonly form?: 'line' | 'pem';
      /** The value is a password, and the entry is a Docker `config.json` with this login. */
      readonly dockerLogin?: { readonly registry: string; readonly username: string };
      /** Checked when Terraform plans. The message must not depend on the value. */
      readonly mustMatch?: { readonly pattern: string; readonly message: string };
      /**
       * A change of the file is installed without a new revision. The state then holds part of a digest of the value,
       * so this is only for random keys.
       */
      readonly followsFile?: boolean;
      /** The value is the private half of this repository's key, and is installed anew when the public half changes. */
      readonly keyOf?: RepoPlan;
    });

/** A Secret that Terraform creates before the engine starts, and that Git never renders. */
export interface BootstrapSecretPlan {
  readonly name: string;
  readonly namespace: string;
  readonly type?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly data: Readonly<Record<string, SecretEntry>>;
  /** Set when a controller keeps keys of its own in this Secret, which a rotation must leave alone. */
  readonly shared?: {
    /** For a key, the other key that records when it last changed. */
    readonly changeTimes: Readonly<Record<string, string>>;
  };
  readonly origin: Origin;
}

/** The provider rewrites a Secret whole, so a shared one is filled from a Secret that is Terraform's alone. */
export function writtenName({ name, shared }: BootstrapSecretPlan): string {
  return shared ? `keelson-${name}` : name;
}

export function textEntry(text: string): SecretEntry {
  return { from: 'text', text };
}

export function lineEntry(reference: SecretReference): SecretEntry {
  return { ...reference, form: 'line' };
}

export function loginEntries({ username, password }: Login): Record<'username' | 'password', SecretEntry> {
  return { username: textEntry(username), password: lineEntry(password) };
}

/** Units that share a namespace may each ask for the same Secret, such as the pull secret. */
export function distinctSecrets(
  holders: readonly { readonly secrets: readonly BootstrapSecretPlan[] }[],
): BootstrapSecretPlan[] {
  return uniqueBy(
    gather(holders, ({ secrets }) => secrets),
    ({ origin, ...secret }) => JSON.stringify(secret),
  );
}
