import * as v from 'valibot';
import { memoized } from '../memo';
import { toJsonText } from '../text/json-text';
import { parseStored } from './stored';

/** In each cluster's folder: what it holds and what its code declared, for the change guard and for `check`. */
export const PLAN_FILE = '.keelson-plan.json';

export const PLAN_VERSION = 2;

const texts = v.array(v.string());
const maybeText = v.optional(v.string());
const maybeTexts = v.optional(texts);
export const Facts = v.record(v.string(), v.string());
const factsByKey = v.optional(v.record(v.string(), Facts));
/** What the guard compares between two versions of an object inside a chart. */
export const ChartFacts = v.object({ fixed: v.optional(Facts), watched: v.optional(Facts) });
const suppress = v.optional(
  v.pipe(v.array(v.object({ code: v.string(), reason: v.string(), kind: maybeText, name: maybeText })), v.readonly()),
);

const Release = v.object({
  name: v.string(),
  namespace: v.string(),
  provides: maybeTexts,
  likelyProvides: maybeTexts,
  needs: maybeTexts,
  factsFromVersion: maybeText,
  /** What the chart holds that the guard looks after, if it is locked. */
  holds: maybeTexts,
  /** By `inputDigest`. */
  input: maybeText,
  /** The lock has other values, so `holds`, `contents` and `deleteHooks` say how it was before. */
  isStale: v.optional(v.boolean()),
  /** How the chart was rendered, so that `diff` can do that again. */
  rendered: v.optional(v.object({ version: v.string(), content: v.string(), key: v.string(), apis: maybeText })),
  /** The Jobs and Pods that the engine runs when the unit is removed or renamed. `?`: the chart is not locked. */
  deleteHooks: maybeTexts,
  /** The objects in its chart that the guard compares, if it is locked. */
  contents: v.optional(v.record(v.string(), ChartFacts)),
  /** Those that are known without the lock, for a built-in chart. */
  pinnedContents: v.optional(v.record(v.string(), ChartFacts)),
  /** It belongs to an add-on, whose unit may take any name. */
  isAddOn: v.optional(v.boolean()),
});

const Unit = v.object({
  name: v.string(),
  namespace: maybeText,
  splitFrom: maybeText,
  movedFrom: maybeTexts,
  wave: v.number(),
  prune: v.boolean(),
  cascades: v.optional(v.boolean()),
  /** The root applies its objects itself. */
  inRoot: v.optional(v.boolean()),
  prunesAdopted: v.optional(v.boolean()),
  /** Once it prunes, it also deletes what left it while it did not. */
  prunesLater: v.optional(v.boolean()),
  provides: maybeTexts,
  needs: maybeTexts,
  suppress,
  /** Folders and remote paths whose objects are not known. */
  unread: maybeTexts,
  /** For each of `unread` and `lockedFolders`, a digest of its files or its revision. */
  digests: v.optional(Facts),
  /** The kustomize folders whose objects are known from the lock. */
  lockedFolders: maybeTexts,
  /** What the engine does to the names and namespaces of all its objects. */
  placement: maybeText,
  objects: texts,
  /** Those of `objects` that the engine never deletes. */
  kept: maybeTexts,
  /** For an object or a release, the fields that cannot change. */
  fixed: factsByKey,
  /** For an object, the fields whose change can lose something. */
  watched: factsByKey,
  /** Those of `objects` whose deletion deletes data. */
  data: maybeTexts,
  releases: v.array(Release),
});

const Stage = v.object({
  rollout: v.string(),
  wave: v.string(),
  index: v.number(),
  /** Absent: all at once. */
  maxConcurrent: v.optional(v.number()),
  soakSeconds: v.optional(v.number()),
  pause: v.optional(v.boolean()),
});

const Plan = v.object({
  version: v.picklist([1, PLAN_VERSION]),
  name: v.string(),
  directory: v.string(),
  /** Absent for an engine that is not Keelson's own. */
  engine: maybeText,
  /** Where the engine reads this folder. */
  follows: v.optional(v.object({ repository: v.string(), branch: v.string(), path: v.string() })),
  /** A digest of each thing that only Terraform changes, by its description. */
  deployed: v.optional(Facts),
  existing: texts,
  /** Those that Terraform creates. */
  secrets: texts,
  network: v.object({ name: maybeText, nodes: v.pipe(texts, v.readonly()), reserved: v.pipe(texts, v.readonly()) }),
  kubernetesVersion: maybeText,
  recipient: maybeText,
  suppress,
  remove: maybeTexts,
  abandon: maybeTexts,
  protect: maybeTexts,
  replace: maybeTexts,
  stages: v.optional(v.array(Stage)),
  /** What the declared moves name. */
  moving: maybeTexts,
  units: v.array(Unit),
});

/** What the guard knows about one object, by name. */
export type Facts = v.InferOutput<typeof Facts>;
export type PlanRecord = v.InferOutput<typeof Plan>;
export type UnitRecord = v.InferOutput<typeof Unit>;
export type ReleaseRecord = v.InferOutput<typeof Release>;

/** A cluster's place in one rollout. */
export type Stage = v.InferOutput<typeof Stage>;

/** Whether changes must reach the cluster in its turn. */
export function isStaged(stages: readonly Stage[] = []): boolean {
  return stages.some(({ maxConcurrent }) => maxConcurrent !== undefined);
}

const CONTENTS = /(?<=^ {10}"contents": )\d+/gm;

/** A line for each object. Many clusters share one chart, so its text is made once. */
const contentsText = memoized((contents: object) =>
  toJsonText(contents, (keys) => keys.length > 0).replaceAll('\n', `\n${' '.repeat(10)}`),
);

export function formatPlanRecord(plan: PlanRecord, comment: string): string {
  const texts: string[] = [];
  const withNumber = (release: ReleaseRecord): object =>
    release.contents ? { ...release, contents: texts.push(contentsText(release.contents)) - 1 } : release;
  const units = plan.units.map((unit) =>
    unit.releases.length > 0 ? { ...unit, releases: unit.releases.map(withNumber) } : unit,
  );
  const text = `${JSON.stringify({ '//': comment, ...plan, units }, null, 2)}\n`;
  return texts.length > 0 ? text.replace(CONTENTS, (index) => texts[Number(index)] ?? '') : text;
}

export function parsePlanRecord(bytes: Uint8Array, file: string): PlanRecord {
  const remedy =
    'Restore an earlier version of it from Git. If the tree is committed, commit that. Then synthesize again.';
  return parseStored(Plan, bytes, file, remedy, PLAN_VERSION);
}
