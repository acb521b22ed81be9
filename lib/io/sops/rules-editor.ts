import {
  isAlias,
  isNode,
  isPair,
  isScalar,
  isSeq,
  Pair,
  parseDocument,
  Scalar,
  visit,
  YAMLMap,
  YAMLSeq,
  type Document,
} from 'yaml';
import type { Recipient } from '../../model/secrets/ciphertext';
import { refuseRules } from './rules';

const GROUPS = '.groups';

/** Changes the text of the rules, and keeps its comments, anchors and line ends. */
export class RulesEditor {
  private readonly document: Document;
  private readonly root: YAMLMap;

  constructor(private readonly original: string) {
    this.document = parseDocument(original.replaceAll('\r\n', '\n'));
    this.root = this.collection(this.document.contents, YAMLMap);
    this.document.contents = this.root;
  }

  /** The node, or a new collection in place of an empty entry such as `human: &human`. */
  private collection<Kind extends YAMLMap | YAMLSeq>(node: unknown, Wanted: new () => Kind): Kind {
    if (node instanceof Wanted) {
      if (node.items.length === 0) node.flow = false;
      return node;
    }
    const made = new Wanted();
    if (!isNode(node)) return made;
    if (isAlias(node) || (isScalar(node) && node.value !== null)) {
      if (!isSeq(made)) return refuseRules('Keelson cannot add to an alias.', 'Edit the file by hand.');
      made.add(isAlias(node) ? node : node.value);
    }
    const commentBefore = [node.commentBefore, node.comment].filter(Boolean).join('\n') || undefined;
    return Object.assign(made, { anchor: node.anchor, commentBefore });
  }

  private child<Kind extends YAMLMap | YAMLSeq>(parent: YAMLMap, key: string, Wanted: new () => Kind): Kind {
    const child = this.collection(parent.get(key, true), Wanted);
    parent.set(key, child);
    return child;
  }

  private group(name: string): YAMLSeq {
    // An anchor must come before its aliases.
    if (!this.root.has(GROUPS)) this.root.items.unshift(new Pair(GROUPS, null));
    const group = this.child(this.child(this.root, GROUPS, YAMLMap), name, YAMLSeq);
    group.anchor ??= name;
    return group;
  }

  setRecipient(name: string, { type, key }: Recipient, operator: boolean): void {
    const entry = this.document.createNode({ [type]: key, ...(operator && { operator }) });
    this.child(this.root, 'recipients', YAMLMap).set(name, entry);
  }

  addToGroup(name: string, group: string): void {
    const members = this.group(group);
    if (!members.items.some((item) => isScalar(item) && item.value === name))
      members.add(this.document.createNode(name));
  }

  /** Puts a rule ahead of the others, so that it wins. */
  addRule(glob: string, group: string, ...names: string[]): void {
    const recipients = this.document.createNode([this.document.createAlias(this.group(group)), ...names], {
      flow: true,
    });
    this.child(this.root, 'paths', YAMLSeq).items.unshift(this.document.createNode({ path_regex: glob, recipients }));
  }

  removeRecipient(name: string): void {
    const isNamed = (node: unknown): boolean => isScalar(node) && String(node.value) === name;
    // An alias of the name would lose its anchor.
    visit(this.document, {
      Alias: (_key, alias) => (isNamed(alias.resolve(this.document)) ? new Scalar(name) : undefined),
    });
    const recipients = this.child(this.root, 'recipients', YAMLMap);
    recipients.items = recipients.items.filter(({ key }) => !isNamed(key));
    visit(this.document, {
      Scalar: (key, node, path) => {
        const parent = path.at(-1);
        if (key === 'key' || !isNamed(node) || (isPair(parent) && String(parent.key).endsWith('_regex')))
          return undefined;
        return key === 'value' ? new YAMLSeq() : visit.REMOVE;
      },
    });
  }

  toString(): string {
    const indentSeq = !/^( *)[^\s#-][^\n]*:( &\S+)?\r?\n\1- /m.test(this.original);
    const text = this.document.toString({ lineWidth: 0, flowCollectionPadding: false, indentSeq });
    return this.original.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
  }
}
