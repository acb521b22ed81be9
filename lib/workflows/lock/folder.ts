import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Content } from '../../io/source/content';
import { build } from '../../io/source/kustomize';
import { Stage } from '../../io/source/stage';
import { Repository } from '../../io/source/tree';
import type { LockInputs } from '../../model/cluster/result';
import { warning, type Finding } from '../../model/findings/finding';
import { folderKey, type Lock } from '../../model/formats/lock';
import { withValuesHidden } from '../../pipeline/resolve/hidden-values';

/** Builds a copied kustomize folder, and records its objects. */
export async function lockFolder(
  { folder, files }: LockInputs['folders'][number],
  lock: Lock,
  findings: Finding[],
): Promise<void> {
  const copies = [...files].map(([path, content]) => ({ path, content: Buffer.from(content) }));
  const root = mkdtempSync(join(tmpdir(), 'keelson-folder-'));
  const stage = new Stage(new Repository(root));
  try {
    for (const { path, content } of copies) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    }
    const content = new Content(stage.repository, { path: folder });
    for (const { document, file } of await build(stage, stage.stage(stage.repository, folder, content.origin), content))
      content.add(document, file);
    const [gap] = [
      ...content.unread.map(({ what }) => what),
      ...content.releases.map(({ chart }) => `the chart ${chart.name}`),
    ];
    findings.push(...content.findings);
    if (gap !== undefined) {
      const message = `The folder ${folder} stays unchecked, because it uses ${gap}.`;
      findings.push(warning('stale-lock', content, message, 'Copy that into the folder.'));
    } else if (content.findings.length === 0)
      lock.folders[folderKey(folder, copies)] = withValuesHidden(
        content.objects.map(({ manifest }) => manifest),
        copies,
      );
  } finally {
    stage.dispose();
    rmSync(root, { recursive: true });
  }
}
