import * as clusterKeys from '../io/sops/cluster-keys';
import * as membership from '../io/sops/membership';
import { parseRecipient } from '../io/sops/recipients';
import { Workspace } from '../io/sops/workspace';
import { isProblem } from '../model/findings/finding';
import { UNIT_NAME } from '../model/text/names';
import { auditFiles } from '../workflows/secrets';
import { UsageError } from '../workflows/usage-error';
import { askIfMissing } from './ask';
import { listener, printer } from './report';

const workspace = (): Workspace => Workspace.around('.');

export function status({ check = false }: { readonly check?: boolean }): void {
  auditFiles(check, check ? listener : printer);
}

function requireName(name: string): string {
  if (/^[\p{L}\p{N}][-\p{L}\p{N}_.@+]{0,49}$/u.test(name)) return name;
  throw new UsageError('A name is up to 50 letters, digits and "-_.@+". The name comes first, then the key.');
}

export interface RecipientOptions {
  readonly group?: readonly string[];
  readonly operator?: boolean;
  readonly force?: boolean;
}

export async function addRecipient(
  givenName: string | undefined,
  givenKey: string | undefined,
  { group = [membership.PEOPLE], operator = false, force = false }: RecipientOptions,
): Promise<void> {
  const name = requireName(await askIfMissing(givenName, 'Name'));
  const recipient = parseRecipient(await askIfMissing(givenKey, 'Public key'));
  if (isProblem(recipient)) throw new UsageError(`The key: ${recipient.cause} ${recipient.fix}`);
  const groups = group.filter(Boolean).map(requireName);
  membership.addRecipient(workspace(), listener, { name, recipient, groups, operator, force });
  console.log(`To let "${name}" open existing files, someone who can must run "keelson secrets encrypt".`);
}

export async function removeRecipient(givenName: string | undefined): Promise<void> {
  const name = await askIfMissing(givenName, 'Name');
  membership.removeRecipient(workspace(), listener, name);
  const message = `Synthesize again to update the tree's copies. "${name}" can still open old commits, so change the secrets themselves.`;
  console.log(message);
}

export function addCluster(name: string, { operator = false }: { readonly operator?: boolean }): void {
  if (!UNIT_NAME.test(name)) throw new UsageError(`"${name}" is not the name of a cluster.`);
  const { recipient, keyFile } = clusterKeys.addCluster(workspace(), listener, name, operator);
  const message = `Add to the cluster's props:\n  ageKey: { recipient: '${recipient}', privateKey: SecretValue.fromFile('${keyFile}') },`;
  console.log(message);
}
