import type { ObjectTemplate } from '../../model/cluster/engine-view';
import type { UnitSpec } from '../../model/cluster/spec';
import { error, type Finding, type Origin } from '../../model/findings/finding';
import { refuseProps, rule, type Rule, shape } from './props';
import { optional, plainMap, text } from './rules';
import { Unit, UNIT_OPTION_RULES } from './unit';

// For a cluster whose engine was running before Keelson.

/** How a unit's Kustomization or Application differs from those that Keelson makes up. */
export interface ExistingSyncOptions {
  /**
   * The object as the cluster has it. Of the other options, only `parent` and `patches` go with it.
   * @default Keelson's own settings
   */
  readonly template?: ObjectTemplate;
  /**
   * The unit that applies the object. For the root itself, 'none' says that something outside Git makes it.
   * @default the root
   */
  readonly parent?: Unit | 'none';
}

export const objectTemplate = shape<ObjectTemplate>({
  apiVersion: optional(text),
  metadata: optional(plainMap),
  spec: optional(plainMap),
});

export const EXISTING_SYNC_RULES: Record<keyof ExistingSyncOptions, Rule> = {
  template: optional(objectTemplate),
  parent: optional(
    rule(
      (value) => value === 'none' || value instanceof Unit,
      'It is not a unit.',
      'Pass the unit itself, not its name.',
    ),
  ),
};

/** The name of the unit that applies the sync of `unit`, on a cluster whose root is the unit `root`. */
export function parentName({ parent }: ExistingSyncOptions, root: string): string | undefined {
  return parent === 'none' ? undefined : (parent?.name ?? root);
}

export function reviewExistingSync(unit: UnitSpec, options: ExistingSyncOptions, root: string | undefined): Finding[] {
  const { template, parent, ...others } = options;
  const problem = (message: string, fix: string): Finding[] => [error('invalid-prop', unit, message, fix)];
  const [other] = Object.keys(others).filter((name) => name !== 'patches');
  if (root === undefined && (template ?? parent))
    return problem(
      '"template" and "parent" are for an engine that is already installed.',
      `Set install: 'existing' on the engine, or take them out.`,
    );
  if (parent === 'none' && unit.name !== root)
    return problem(`Nothing would apply "${unit.name}".`, 'Give it a parent.');
  if (template && unit.remote) return problem('A unit with a "source" takes no "template".', 'Use "patches".');
  return template && other !== undefined
    ? problem(`"${other}" has no effect beside "template".`, 'Put the setting into the template.')
    : [];
}

/** Refuses the props that say how to install an engine. */
export function refuseInstallProps(origin: Origin, props: object, allowed: readonly string[]): void {
  const [name] = Object.keys(props).filter(
    (key) => ![...allowed, 'install', 'namespace', ...Object.keys(UNIT_OPTION_RULES)].includes(key),
  );
  if (name !== undefined)
    refuseProps(
      origin,
      `"${name}" has no effect with install: 'existing'.`,
      'Change the objects or the release that install the engine.',
    );
}
