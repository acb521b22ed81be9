import { posix } from 'node:path';
import { likelyHostOf } from '../../hosts';
import type { GitHost } from '../../hosts/host';
import { packagedFile } from '../../io/programs/installation';
import type { Checkout } from './checkout';
import type { ProjectFolder } from './project-folder';
import { json } from './settings';

// What the Git host and Renovate read. Both look only at the top of the repository.

const RENOVATE_FILE = 'renovate.json';
/** Renovate reads only the first that it finds, so ours would switch any of these off. */
const OTHER_RENOVATE_FILES = [
  'renovate.json5',
  '.renovaterc',
  ...['.github/renovate', '.gitlab/renovate', '.renovaterc'].flatMap((name) => [`${name}.json`, `${name}.json5`]),
];

interface Preset {
  readonly ignorePaths: readonly string[];
  readonly customManagers: readonly { readonly managerFilePatterns: readonly string[] }[];
}

/** What goes beside the preset. */
export interface RenovateSettings {
  readonly customManagers?: readonly object[];
  readonly [setting: string]: unknown;
}

function renovateSettings(prefix: string, more: RenovateSettings): string {
  const preset = JSON.parse(packagedFile(RENOVATE_FILE)) as Preset;
  return json({
    ...preset,
    ...more,
    ignorePaths: preset.ignorePaths.map((glob) => (glob.startsWith('**') ? glob : prefix + glob)),
    // One is for Keelson's own pins.
    customManagers: [
      ...preset.customManagers.filter(({ managerFilePatterns }) => !managerFilePatterns.join().includes('chart-pins')),
      ...(more.customManagers ?? []),
    ],
  });
}

/** Gives the files, as the project sees them. */
export function writeAutomation(
  folder: ProjectFolder,
  { prefix, url, remote }: Checkout,
  host: GitHost | undefined,
  renovate: RenovateSettings = {},
): string[] {
  const atTop = (file: string): string => posix.relative(`/${prefix}`, `/${file}`);
  const advice = 'To have charts upgraded, copy "customManagers" from node_modules/keelson/renovate.json.';
  const present = OTHER_RENOVATE_FILES.map(atTop).find((file) => folder.has(file));
  if (present === undefined) folder.create(atTop(RENOVATE_FILE), renovateSettings(prefix, renovate), advice);
  else folder.keep(present, advice);

  // The project may be on another host than the clusters' repository.
  const { pipeline } = (remote === undefined ? undefined : host) ?? likelyHostOf(url);
  folder.create(
    atTop(pipeline.file),
    pipeline.content(prefix),
    'Have it run "keelson synth --check --base" on each change.',
  );
  return [present ?? atTop(RENOVATE_FILE), atTop(pipeline.file)];
}
