import { resolve } from 'node:path';
import { TerraformStack, TerraformVariable } from 'cdktf';
import type { Construct } from 'constructs';
import type { SecretReference } from '../model/secrets/secret';
import { quoted } from './text';

function declareVariable(stack: TerraformStack, name: string): void {
  const isDeclared = stack.node
    .findAll()
    .some((other) => other instanceof TerraformVariable && other.friendlyUniqueId === name);
  if (isDeclared) return;
  const variable = new TerraformVariable(stack, `keelson-variable-${name}`, {
    type: 'string',
    sensitive: true,
    nullable: false,
  });
  variable.overrideLogicalId(name);
  // Keeps the value out of plan files and the state.
  variable.addOverride('ephemeral', true);
}

export function filePath(location: string): string {
  return location.startsWith('~/') ? `pathexpand(${quoted(location)})` : quoted(resolve(location));
}

/** An expression for the secret's exact bytes, in base64. */
export function bytesOf(scope: Construct, { from, location }: SecretReference): string {
  if (from === 'file') return `sensitive(filebase64(${filePath(location)}))`;
  declareVariable(TerraformStack.of(scope), location);
  return `base64encode(var.${location})`;
}

// Read as Latin-1, each byte is one character that Terraform's Unicode normalisation leaves alone.
const BYTES = quoted('ISO-8859-1');
const BYTE_ORDER_MARK = quoted('\xef\xbb\xbf');

export function bytesAsText(base64: string): string {
  return `textdecodebase64(${base64}, ${BYTES})`;
}

/** The bytes without what editors add: a byte-order mark, CRLF, and line ends after the last line. */
export function tidied(base64: string, form: 'line' | 'pem'): string {
  const text = `trim(replace(trimprefix(${bytesAsText(base64)}, ${BYTE_ORDER_MARK}), "\\r\\n", "\\n"), "\\n")`;
  return `textencodebase64(${form === 'pem' ? `format("%s\\n", ${text})` : text}, ${BYTES})`;
}

/** An expression for a one-line secret as a string, for a provider's settings, which the state does not hold. */
export function lineOf(scope: Construct, reference: SecretReference): string {
  return `base64decode(${tidied(bytesOf(scope, reference), 'line')})`;
}
