import { BUILTIN_KINDS, PINNED_CRDS } from '../../../imports/schemas';
import { groupKindOf, groupOf, isKind, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { applyRules } from './builtin/apply';
import { identityRules } from './builtin/identity';
import { isStable, minorOf } from './builtin/releases';
import type { Rule } from './builtin/rule';
import { builtinType } from './builtin/types';
import { anyCustomKind, pinnedKind, suppliedKind } from './custom-kind';
import { withDefaults } from './defaults';
import type { SchemaNode } from './node';
import { unlessPassed } from './passed';
import { Report } from './report';
import { judgeByRelease, judgeUnlisted, unservedVersion } from './unserved';
import type { IsUnknown, SchemaProblem, SchemaVerdict } from './verdict';
import { visit } from './walk';

export { compactCrd } from './compact-crd';
export type { SchemaProblem, SchemaVerdict } from './verdict';

function judge(
  source: SchemaVerdict['source'],
  root: SchemaNode,
  rules: readonly Rule[],
  manifest: Manifest,
  report: Report,
): SchemaVerdict {
  visit(root, withDefaults(root, manifest), report);
  if (report.misshapen === 0) applyRules(rules, manifest, report, report.disguised > 0);
  return { source, problems: report.problems, skipped: report.skipped };
}

/** These groups have API servers of their own, which take other names. */
const AGGREGATED = /\.openshift\.io$|^projectcalico\.org$/;

/** No CRD has a say in the metadata, so that can be judged without one. */
function judgeMetadata(manifest: Manifest, report: Report): SchemaVerdict {
  const { apiVersion, kind, metadata } = manifest;
  const rules = AGGREGATED.test(groupOf(manifest)) ? [] : identityRules();
  const { problems, skipped } = judge('none', anyCustomKind(), rules, { apiVersion, kind, metadata }, report);
  const misplaced = ['annotations', 'labels', 'namespace']
    .filter((field) => field in manifest)
    .map((field): SchemaProblem => ({
      code: 'unknown-field',
      keys: [field],
      message: `"${field}" is at the top level, where few kinds have such a field.`,
      fix: 'Move it into "metadata".',
    }));
  return { source: 'none', problems: [...problems, ...misplaced], skipped };
}

export interface SchemaOptions {
  readonly kubernetesVersion?: string;
  /** For the kinds that `crds` lacks. It takes `group/Kind`. */
  readonly crdOf?: (groupKind: string) => Manifest | undefined;
}

/** Judges single objects as the API server does when it creates them. Making one is cheap: schemas are shared. */
export class Schemas {
  readonly #supplied = new Map<string, Manifest>();

  /** Each of `crds` replaces a pinned or an earlier one of its group and kind. None may be changed afterwards. */
  constructor(
    crds: readonly Manifest[],
    private readonly options: SchemaOptions = {},
  ) {
    for (const crd of crds) {
      const [group, kind] = [textAt(crd, 'spec', 'group'), textAt(crd, 'spec', 'names', 'kind')];
      const isCurrent =
        isKind(crd, 'apiextensions.k8s.io', 'CustomResourceDefinition') && crd.apiVersion.endsWith('/v1');
      if (isCurrent && group && kind) this.#supplied.set(`${group}/${kind}`, crd);
    }
  }

  /** A string that `isUnknown` picks passes for any type and any rule. */
  check(manifest: Manifest, isUnknown?: IsUnknown): SchemaVerdict {
    const { apiVersion, kind } = manifest;
    const { kubernetesVersion, crdOf } = this.options;
    const report = new Report(isUnknown, kubernetesVersion === undefined ? undefined : minorOf(kubernetesVersion));
    const group = groupOf(manifest);
    const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
    const type = BUILTIN_KINDS.get(`${apiVersion}/${kind}`);
    const byRelease = report.minor === undefined ? undefined : judgeByRelease(manifest, report.minor);
    if (byRelease) return byRelease;
    if (type) {
      if (!isStable(version))
        report.skip(`${apiVersion} is off by default; the cluster must turn it on`, ['apiVersion']);
      return judge('builtin', builtinType(type), identityRules(kind), manifest, report);
    }
    if (report.holdsUnknown(apiVersion) || report.holdsUnknown(kind))
      return { source: 'none', problems: [], skipped: [] };

    const crd = this.#supplied.get(groupKindOf(manifest)) ?? crdOf?.(groupKindOf(manifest));
    const judgeCustom = (): SchemaVerdict => {
      const versions = crd ? suppliedKind(crd) : pinnedKind(groupKindOf(manifest));
      if (!versions) return judgeUnlisted(manifest) ?? judgeMetadata(manifest, report);
      const source = crd ? 'supplied' : 'pinned';
      const root = versions.get(version);
      if (root) return judge(source, root, identityRules(), manifest, report);
      const served = [...versions.keys()].map((name) => `${group}/${name}`);
      return { source, problems: [unservedVersion(manifest, served)], skipped: [] };
    };
    const isRemembered = !crd && !isUnknown && PINNED_CRDS.has(groupKindOf(manifest));
    return isRemembered ? unlessPassed(manifest, report.minor, judgeCustom) : judgeCustom();
  }
}
