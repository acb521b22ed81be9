import { Content } from '../../../io/source/content';
import { Sources } from '../../../io/source/sources';
import { repeats } from '../../../model/collections';
import { collecting } from '../../../model/findings/finding';
import {
  at,
  isRecord,
  listAt,
  type Manifest,
  mergeValues,
  textAt,
  textsAt,
  type Values,
} from '../../../model/kubernetes/manifest';
import { selects } from '../../../model/kubernetes/selector';
import { isMadeUp } from '../../../model/text/made-up';
import { readGoYaml } from '../../../model/text/yaml-go';
import { clusterParameters } from './cluster-generator';
import { gitParameters } from './git-generator';

import { flattened, TemplateError, Templates } from './template';

const MAX_PARAMETERS = 5000;

export const typeOf = (generator: unknown): string =>
  Object.keys(generator ?? {}).find((key) => key !== 'selector') ?? '';

/** Only with Go templates does the first generator of a matrix win. */
function refuseClash(first: Values, second: Values): void {
  const key = Object.keys(first).find((name) => Object.hasOwn(second, name) && first[name] !== second[name]);
  if (key !== undefined)
    throw new TemplateError(
      `both generators of its matrix set "${key}", to different values`,
      !isMadeUp([first[key], second[key]]),
    );
}

/** Works out the parameters of an ApplicationSet's generators. Each method gives undefined for what needs a cluster or a network. */
export class Generators {
  constructor(
    private readonly set: Manifest,
    private readonly templates: Templates,
    private readonly sources: Sources,
    private readonly content: Content,
  ) {}

  private list(settings: unknown): Values[] {
    const elements = listAt(settings, 'elements').filter(isRecord);
    if (listAt(settings, 'elements').some((element) => element !== null && !isRecord(element)))
      throw new TemplateError('an element of its list is not a map, such as "name: shop"', true);
    const [more] =
      collecting(this.content.findings, () =>
        readGoYaml(textAt(settings, 'elementsYaml') ?? '', this.content.origin),
      ) ?? [];
    const [key] = elements.flatMap((element) =>
      Object.keys(element).filter((name) => name !== 'values' && typeof element[name] !== 'string'),
    );
    if (!this.templates.isGo && key !== undefined)
      throw new TemplateError(`"${key}" in its list is not text, which needs "goTemplate: true"`, true);
    return [...elements, ...[more].flat().filter(isRecord)].map((element) => this.templates.shaped(element));
  }

  /** The "values" of a generator are templates too. */
  private async withValues(all: Values[] | undefined, settings: unknown, outer: Values): Promise<Values[] | undefined> {
    const given = at(settings, 'values');
    if (!all || !isRecord(given)) return all;
    const rendered = await this.templates.render(
      given,
      all.map((own) => ({ ...outer, ...own })),
    );
    return all.map((own, index) => mergeValues(own, this.templates.shaped({ values: rendered[index] })));
  }

  private async matrix(settings: unknown, outer: Values): Promise<Values[] | undefined> {
    const [first, second, ...others] = listAt(settings, 'generators');
    if (second === undefined || others.length > 0)
      throw new TemplateError('a matrix takes exactly two generators', true);
    const left = await this.parametersOf(first, outer);
    // The second generator may use the parameters of the first. Its "values" also use its own.
    const type = typeOf(second);
    const { values, template, ...own } = (at(second, type) ?? {}) as Values;
    const filled = await this.templates.render({ ...(second as object), [type]: own }, left ?? []);
    const all: Values[] = [];
    for (const [index, one] of (left ?? []).entries()) {
      const right = await this.parametersOf(mergeValues(filled[index] as Values, { [type]: { values } }), {
        ...outer,
        ...one,
      });
      if (!right) return undefined;
      if (!this.templates.isGo) for (const other of right) refuseClash(one, other);
      if (all.push(...right.map((other) => mergeValues(other, one))) > MAX_PARAMETERS)
        throw new TemplateError(`it makes more than ${MAX_PARAMETERS} Applications`, false);
    }
    return left && all;
  }

  private async merge(settings: unknown, outer: Values): Promise<Values[] | undefined> {
    const [keys, all] = [textsAt(settings, 'mergeKeys'), [] as (Values[] | undefined)[]];
    for (const generator of listAt(settings, 'generators')) all.push(await this.parametersOf(generator, outer));
    if (all.length < 2 || keys.length === 0)
      throw new TemplateError('a merge takes "mergeKeys", and two generators or more', true);
    if (all.includes(undefined)) return undefined;
    // With Go templates, a key such as "values.name" finds nothing.
    const keyOf = (parameters: Values): string => JSON.stringify(keys.map((key) => parameters[key]));
    const [twins] = all.flatMap((one) => repeats(one ?? [], keyOf));
    if (twins)
      throw new TemplateError(
        `two results of one generator have the same value for the merge key ${keys.join(', ')}`,
        !isMadeUp(twins),
      );
    return all[0]?.map((base) =>
      mergeValues(base, ...all.slice(1).map((others) => others?.find((other) => keyOf(other) === keyOf(base)))),
    );
  }

  private async unselected(type: string, settings: unknown, outer: Values): Promise<Values[] | undefined> {
    const { templates, sources } = this;
    if (type === 'list') return this.list(settings);
    if (type === 'matrix' || type === 'merge') return this[type](settings, outer);
    if (type === 'git')
      return this.withValues(gitParameters(settings, templates, sources, this.content), settings, outer);
    if (type !== 'clusters') return undefined;
    const clusters = await this.withValues(
      clusterParameters(settings, this.set, sources).map((one) => templates.shaped(one)),
      settings,
      outer,
    );
    return at(settings, 'flatList') === true ? [{ clusters }] : clusters;
  }

  async parametersOf(generator: unknown, outer: Values = {}): Promise<Values[] | undefined> {
    const all = await this.unselected(typeOf(generator), at(generator, typeOf(generator)), outer);
    return all?.filter((one) => isMadeUp(one) || selects(at(generator, 'selector'), flattened(one)));
  }
}
