import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import type { Staged } from './stage';

// The images that an entry of a kustomization's "images" can select, going by the text of its files.

/** `value` is that of a JSON patch, and an anchor may stand for an image elsewhere. */
const IMAGE =
  /(?:\b(?:image|reference|value)\\?["']? *:|&[-\w]+\s)(?:\s|\\n|[>|]-?|#.*\n|!!str)*\\?["']?(\w[-\w.]*(?::\d+(?=\/))?[-\w./]*)/g;
/** With these, kustomize may find an image in other fields, or put one there. */
const MOVING_FIELDS = ['configurations', 'crds', 'replacements', 'transformers', 'vars'];

const namesIn = (text: string): string[] => Array.from(text.matchAll(IMAGE), ([, name = '']) => name);
const newNamesIn = ({ whole }: Staged): string[] =>
  listAt(whole, 'images').flatMap((one) => namesIn(`image: ${textAt(one, 'newName') ?? ''}`));

export class ImageNames {
  private readonly known = new Map<Staged, readonly string[]>();

  constructor(private readonly textOf: (file: string) => string) {}

  private before(staged: Staged): readonly string[] {
    const names = this.known.get(staged) ?? [
      ...new Set([
        ...[JSON.stringify(staged.whole), ...[...staged.inputs.keys()].map(this.textOf)].flatMap(namesIn),
        ...staged.children.flatMap((child) => this.after(child)),
        ...newNamesIn(staged),
      ]),
    ];
    this.known.set(staged, names);
    return names;
  }

  private after(staged: Staged): readonly string[] {
    const isRenamed = (name: string): boolean =>
      listAt(staged.whole, 'images').some((one) => at(one, 'name') === name && (at(one, 'newName') ?? name) !== name);
    return this.before(staged).filter((name) => !isRenamed(name));
  }

  /** Whether an entry of `staged` with this name may select an image, in a build of these kustomizations. */
  maySelect(name: string, staged: Staged, built: readonly Staged[]): boolean {
    // A component changes the objects of the kustomization that includes it.
    const reach = staged.whole.kind === 'Component' ? built : [staged];
    return (
      built.some(({ whole }) => MOVING_FIELDS.some((field) => listAt(whole, field).length > 0)) ||
      reach.some((one) => this.before(one).includes(name))
    );
  }
}
