import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  parseDocument,
  Scalar,
  visit,
} from 'yaml';
import { collecting, type Origin } from '../../model/findings/finding';
import type { Repository } from './tree';

type Keys = readonly (string | number)[];

const parsed = new WeakMap<Repository, Map<string, { documents: Document[]; lines: LineCounter }>>();

function parse(repository: Repository, path: string): { documents: Document[]; lines: LineCounter } {
  const cache = parsed.get(repository) ?? new Map<string, ReturnType<typeof parse>>();
  parsed.set(repository, cache);
  let file = cache.get(path);
  if (!file) {
    const lines = new LineCounter();
    const text = collecting([], () => repository.text(path)) ?? '';
    file = {
      lines,
      documents: [...parseAllDocuments(text, { lineCounter: lines, logLevel: 'silent', uniqueKeys: false })],
    };
    cache.set(path, file);
  }
  return file;
}

/** The line of the deepest of `keys` that the document has, also inside a block of YAML text. A patch may have added the rest. */
function lineIn(start: unknown, keys: Keys, lines: LineCounter): number | undefined {
  let node = start;
  let offset = isNode(node) ? node.range?.[0] : undefined;
  for (const [index, key] of keys.entries()) {
    if (isScalar(node) && node.type === Scalar.BLOCK_LITERAL && node.range) {
      const lineCounter = new LineCounter();
      const { contents } = parseDocument(String(node.value), { lineCounter, logLevel: 'silent', uniqueKeys: false });
      const inner = isMap(contents) && contents.has(key) ? lineIn(contents, keys.slice(index), lineCounter) : undefined;
      if (inner !== undefined) return lines.linePos(node.range[0]).line + inner;
    }
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const marker = pair?.key ?? node;
    if (!isNode(marker)) break;
    offset = marker.range?.[0];
  }
  return offset === undefined ? undefined : lines.linePos(offset).line;
}

/** A place in a file of the repository. Finding a line is slow, so that waits until a finding asks. */
export class FileOrigin implements Origin {
  constructor(
    readonly path: string,
    private readonly repository: Repository,
    private readonly source: string,
    private readonly object?: { readonly kind: string; readonly name: string },
    private readonly start: Keys = [],
  ) {}

  get file(): string {
    return this.repository.display(this.source);
  }

  get line(): number | undefined {
    return this.lineOf([]);
  }

  /** Of its whole file. Empty for a folder. */
  get text(): string {
    const { repository, source } = this;
    return (repository.kindOf(source) === 'file' && collecting([], () => repository.text(source))) || '';
  }

  private get document(): Document | undefined {
    const { documents } = parse(this.repository, this.source);
    const { kind, name = '' } = this.object ?? {};
    const ofKind = documents.filter((document) => kind === undefined || document.get('kind') === kind);
    const nameOf = (document: Document): string => String(document.getIn(['metadata', 'name']));
    // kustomize may have changed the name.
    return ofKind.find((one) => nameOf(one) === name) ?? ofKind.find((one) => name.includes(nameOf(one))) ?? ofKind[0];
  }

  /** Whether all of the field is used elsewhere in its document, through YAML anchors. */
  holdsAnchors(keys: Keys): boolean {
    const { document } = this;
    if (!document) return false;
    const used = new Set<string | undefined>();
    visit(document, { Alias: (_, { source }) => void used.add(source) });
    const isUsed = (node: unknown): boolean => {
      if (isNode(node) && used.has(node.anchor)) return true;
      const parts = isMap(node) ? node.items.map(({ value }) => value) : isSeq(node) ? node.items : [];
      return parts.length > 0 && parts.every(isUsed);
    };
    return isUsed(document.getIn([...this.start, ...keys], true));
  }

  lineOf(keys: Keys): number | undefined {
    const { documents, lines } = parse(this.repository, this.source);
    const { document } = this;
    return lineIn((document ?? documents[0])?.contents, document ? [...this.start, ...keys] : [], lines);
  }

  /** The same place, for a finding about another unit. */
  for(path: string): FileOrigin {
    return new FileOrigin(path, this.repository, this.source, this.object, this.start);
  }

  /** For an object that is generated from a template in this one. */
  within(keys: Keys): FileOrigin {
    return new FileOrigin(this.path, this.repository, this.source, this.object, [...this.start, ...keys]);
  }
}

export const originWithin = (origin: Origin, keys: Keys): Origin =>
  origin instanceof FileOrigin ? origin.within(keys) : origin;
