import { isMap, isNode, isScalar, isSeq, parseAllDocuments } from 'yaml';
import type { Manifest } from '../../model/kubernetes/manifest';

/** These speak to editors and bots, about a file that is no longer there. */
const FOR_TOOLS = /^\s*(yaml-language-server|yamllint|renovate|prettier-ignore|\{"\$imagepolicy)/;

function collect(node: unknown, keys: readonly string[], into: Map<string, string>, ...holders: unknown[]): void {
  const texts = [...holders, node]
    .filter(isNode)
    .flatMap((one) => [
      one === node && keys.length > 0 && isMap(one) ? undefined : one.commentBefore,
      isScalar(one) ? one.comment : undefined,
    ]);
  const lines = texts
    .flatMap((text) => text?.split(/[\r\n\u2028\u2029]+/) ?? [])
    .filter((line) => line.trim() !== '' && !FOR_TOOLS.test(line));
  if (lines.length > 0) into.set(keys.join('\n'), lines.map((line) => line.trimEnd().replace(/^ /, '')).join('\n'));
  if (isSeq(node)) for (const [index, item] of node.items.entries()) collect(item, [...keys, String(index)], into);
  // The parser gives the comment above a map's first key to the map.
  if (isMap(node))
    for (const [index, { key, value }] of node.items.entries())
      collect(
        value,
        [...keys, String(isScalar(key) ? key.value : '')],
        into,
        key,
        index === 0 && keys.length > 0
          ? Object.assign(Object.create(node) as object, { comment: undefined })
          : undefined,
      );
}

/** The comments of one object in a file, or of the whole file, from `keys` downwards and under `prefix`. */
export function commentsIn(
  text: string,
  object: Manifest | undefined,
  keys: readonly string[] = [],
  prefix: readonly string[] = [],
): Map<string, string> {
  const [found, documents] = [
    new Map<string, string>(),
    text.includes('#') ? parseAllDocuments(text, { logLevel: 'silent' }) : [],
  ];
  const document = [...documents].find(
    (one) => !object || (one.get('kind') === object.kind && one.getIn(['metadata', 'name']) === object.metadata.name),
  );
  collect(document?.contents, [], found);
  const [start, head] = [keys.map((key) => `${key}\n`).join(''), prefix.map((key) => `${key}\n`).join('')];
  return new Map(
    [...found].flatMap(([path, comment]) =>
      path.startsWith(start) ? [[path === 'apiVersion' ? '' : head + path.slice(start.length), comment] as const] : [],
    ),
  );
}
