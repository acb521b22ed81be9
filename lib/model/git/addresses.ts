import { isRecord } from '../kubernetes/manifest';

// Only some fields tell an engine where to read. Elsewhere the address of a repository is a setting of an application,
// such as a runner or a mirror, and a new one would restart that.

const isRepoUrl = (key: string): boolean => /^repo_?url$/i.test(key);

/** A copy in which each such field is mapped. */
export function mapSourceAddresses<Value>(value: Value, map: (address: string) => string): Value {
  const visit = (node: unknown, keys: readonly string[], kind: unknown): unknown => {
    if (Array.isArray(node)) return node.map((item) => visit(item, keys, kind));
    if (isRecord(node))
      return Object.fromEntries(
        Object.entries(node).map(([key, child]) => [
          key,
          visit(child, [...keys, key], key === 'spec' ? node.kind : kind),
        ]),
      );
    const [key = '', above] = keys.toReversed();
    if (typeof node === 'string' && key === 'templatePatch') return mapSourceAddressesIn(node, map);
    const isSource =
      isRepoUrl(key) ||
      keys.includes('generators') ||
      (key === 'url' && (above === 'sync' || kind === 'GitRepository'));
    return typeof node === 'string' && isSource ? map(node) : node;
  };
  return visit(value, [], undefined) as Value;
}

/** The same in a file, which may be a template and so cannot be parsed. */
export function mapSourceAddressesIn(text: string, map: (address: string) => string): string {
  const [hasSource, hasGenerator] = [/kind: *GitRepository|^ *sync:/m.test(text), /^ *generators:/m.test(text)];
  return text.replace(
    /(\w+)(["']?:[ "']*)((?:\w+:\/\/|git@)[-\w.@:/~]+)/g,
    (whole, key: string, gap: string, address: string) =>
      isRepoUrl(key) || hasGenerator || (key === 'url' && hasSource) ? key + gap + map(address) : whole,
  );
}
