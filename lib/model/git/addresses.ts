import { isRecord, textAt } from '../kubernetes/manifest';

// Only some fields tell an engine where to read. Elsewhere the address of a repository is a setting of an application,
// such as a runner or a mirror, and a new one would restart that.

const isRepoUrl = (key: string): boolean => /^repo_?url$/i.test(key);

/** The revision that a source of either engine names beside its address. */
export function revisionOf(source: unknown): string | undefined {
  const paths = [
    ['targetRevision'],
    ['revision'],
    ...['commit', 'name', 'semver', 'tag', 'branch'].map((key) => ['ref', key]),
  ];
  return paths.map((path) => textAt(source, ...path)).find(Boolean);
}

/** A copy in which each such field is mapped. */
export function mapSourceAddresses<Value>(value: Value, map: (address: string, revision?: string) => string): Value {
  const visit = (node: unknown, keys: readonly string[], holder: unknown, kind: unknown): unknown => {
    if (Array.isArray(node)) return node.map((item) => visit(item, keys, holder, kind));
    if (isRecord(node))
      return Object.fromEntries(
        Object.entries(node).map(([key, child]) => [
          key,
          visit(child, [...keys, key], node, key === 'spec' ? node.kind : kind),
        ]),
      );
    if (typeof node !== 'string') return node;
    const [key = '', above] = keys.toReversed();
    if (key === 'templatePatch') return mapSourceAddressesIn(node, map);
    const isSource =
      isRepoUrl(key) ||
      keys.includes('generators') ||
      (key === 'url' && (above === 'sync' || kind === 'GitRepository'));
    return isSource ? map(node, revisionOf(holder)) : node;
  };
  return visit(value, [], undefined, undefined) as Value;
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

export function sourceAddressesOf(value: unknown): string[] {
  const addresses: string[] = [];
  mapSourceAddresses(value, (address) => {
    addresses.push(address);
    return address;
  });
  return addresses;
}
