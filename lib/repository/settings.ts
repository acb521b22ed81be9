import * as v from 'valibot';
import type { Repository } from '../io/source/tree';
import { aboutFile, refuse, type Suppression } from '../model/findings/finding';
import { kubernetesVersionOf } from '../model/kubernetes/version';
import { readYaml } from '../model/text/yaml-reader';

/** YAML, but without the extension that would make an engine try to apply it. */
const SETTINGS_FILE = '.keelsonrc';

const text = v.pipe(v.string(), v.regex(/\S/));
const Settings = v.strictObject({
  kubernetesVersion: v.optional(
    v.pipe(
      v.string(),
      v.check((version) => kubernetesVersionOf(version) !== undefined),
    ),
  ),
  suppress: v.nullish(
    v.array(v.strictObject({ code: text, reason: text, kind: v.optional(text), name: v.optional(text) })),
  ),
});

export interface RepositorySettings {
  readonly suppress?: readonly Suppression[];
  readonly kubernetesVersion?: string;
}

export function readSettings(repository: Repository): RepositorySettings {
  if (repository.kindOf(SETTINGS_FILE) !== 'file') return {};
  const file = repository.display(SETTINGS_FILE);
  const [document] = readYaml(repository.text(SETTINGS_FILE), (line) => aboutFile(file, line).origin);
  const { success, output, issues } = v.safeParse(Settings, document?.value ?? {});
  if (success)
    return { suppress: output.suppress ?? [], kubernetesVersion: kubernetesVersionOf(output.kubernetesVersion) };
  const fix =
    'It takes "suppress": a list of entries with a code, a reason, and optionally a kind and a name. It also takes "kubernetesVersion", in quotes, like "1.31".';
  const message = `${v.getDotPath(issues[0]) ?? 'The file'} is missing, unknown or of the wrong type.`;
  return refuse('invalid-prop', aboutFile(file), message, fix);
}
