import { isDeepStrictEqual } from 'node:util';
import { at, isPlainMap, omit, type Values } from '../../model/kubernetes/manifest';
import { Expression, SPREAD } from './print-value';
import { definedPart } from './program';

// Writes once what several clusters have, with a setting for each value in which they differ.

export interface Setting {
  readonly name: string;
  readonly type: string;
  /** One for each cluster. */
  readonly values: readonly unknown[];
}

/** The props that can be a setting as a whole. */
const TYPES: Record<string, string> = {
  chart: 'HelmChart',
  suppress: 'Suppression[]',
  template: 'ObjectTemplate',
  sourceTemplate: 'ObjectTemplate',
  values: 'Values',
  namespace: 'string',
  prune: 'boolean',
};

export const camelCase = (text: string): string =>
  text.replace(/^[^a-z]+/i, '').replace(/[^a-z\d]+(.?)/gi, (_, next: string) => next.toUpperCase());

class Differs extends Error {}

export class Sharing {
  readonly settings: Setting[] = [];

  private setting(keys: readonly string[], type: string, values: readonly unknown[]): Expression {
    const words = keys.filter((key) => /[a-z]/i.test(key));
    const candidates = words.map((_, index) => camelCase(words.slice(-1 - index).join('-')));
    const known = this.settings.find(
      (one) => one.type === type && isDeepStrictEqual(one.values, values) && candidates.includes(one.name),
    );
    const name =
      known?.name ??
      candidates.find((one) => !this.settings.some((other) => other.name === one)) ??
      `value${this.settings.length + 1}`;
    if (!known) this.settings.push({ name, type, values });
    return new Expression(`settings.${name}`);
  }

  /** `isOpen` says that the code takes any value there. */
  private merge(all: readonly unknown[], keys: readonly string[], isOpen: boolean): unknown {
    const [first] = all;
    if (all.every((one) => isDeepStrictEqual(one, first))) return first;
    if (typeof first !== 'object' && first !== undefined && all.every((one) => typeof one === typeof first))
      return this.setting(keys, typeof first, all);
    if (all.every((one): one is Expression => one instanceof Expression && one.text === (first as Expression).text))
      return new Expression(
        (first as Expression).text,
        this.merge(
          all.map(({ argument }) => argument),
          keys,
          false,
        ),
      );
    if (all.every((one): one is unknown[] => Array.isArray(one) && one.length === (first as unknown[]).length))
      return all[0]?.map((_, index) =>
        this.merge(
          all.map((one) => one[index]),
          keys,
          isOpen,
        ),
      );
    // Renovate finds an image only where its repository and its tag stand together.
    if (isOpen && all.every((one) => isPlainMap(one) && 'repository' in one && 'tag' in one))
      return this.setting(keys, 'Values', all);
    if (all.every(isPlainMap)) {
      const common = Object.keys(all[0] ?? {}).filter((key) => all.every((one) => one[key] !== undefined));
      const rest = all.map((one) => omit(one, ...common.map((key) => [key])));
      const hasRest = rest.some((one) => Object.keys(definedPart(one)).length > 0);
      if (hasRest && !isOpen) throw new Differs();
      const merged = Object.fromEntries(
        common.map((key) => [
          key,
          this.merge(
            all.map((one) => one[key]),
            [...keys, key],
            isOpen || (key === 'spec' && keys[0]?.endsWith('emplate') === true),
          ),
        ]),
      );
      return hasRest
        ? { ...merged, [SPREAD]: this.setting([...keys, `more-${keys.at(-1) ?? ''}`], 'Values', rest) }
        : merged;
    }
    if (isOpen) return this.setting(keys, 'unknown', all);
    throw new Differs();
  }

  /** Undefined if the props differ too much to be written once. It then adds no setting. */
  props(all: readonly Values[], type: string, limit = Infinity): Values | undefined {
    const start = this.settings.length;
    const ofProp = (key: string): unknown => {
      const [values, before, whole] = [
        all.map((one) => one[key]),
        this.settings.length,
        type.startsWith('k8s.') || type === 'ApiObject' ? undefined : TYPES[key],
      ];
      try {
        // Renovate finds a chart only where its three fields stand together.
        if (key === 'chart' && !values.every((one) => isDeepStrictEqual(one, values[0]) || at(one, 'path')))
          throw new Differs();
        return this.merge(
          values,
          [key],
          (key === 'values' || (type === 'ApiObject' && key !== 'metadata')) && !values.includes(undefined),
        );
      } catch (thrown) {
        if (!(thrown instanceof Differs) || whole === undefined || values.some((one) => at(one, 'path'))) throw thrown;
        this.settings.length = before;
        return this.setting([key], whole, values);
      }
    };
    try {
      const merged = Object.fromEntries([...new Set(all.flatMap(Object.keys))].map((key) => [key, ofProp(key)]));
      if (this.settings.length - start <= limit) return merged;
    } catch (thrown) {
      if (!(thrown instanceof Differs)) throw thrown;
    }
    this.settings.length = start;
    return undefined;
  }
}
