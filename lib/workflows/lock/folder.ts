import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, posix } from 'node:path';
import { unpack } from '../../io/charts/package';
import { atRevision } from '../../io/git/fetch-revision';
import { Content } from '../../io/source/content';
import { build } from '../../io/source/kustomize';
import { addPlainFile } from '../../io/source/plain-files';
import { kustomizationIn, Stage } from '../../io/source/stage';
import { Repository } from '../../io/source/tree';
import type { LockInputs } from '../../model/cluster/result';
import type { CopiedFile } from '../../model/cluster/spec';
import { collecting, type Finding, lowered, warning } from '../../model/findings/finding';
import { folderKey, type Lock, tenantKey } from '../../model/formats/lock';
import type { Manifest } from '../../model/kubernetes/manifest';
import { KUSTOMIZATION_NAMES } from '../../model/kubernetes/objects';
import { withoutSettings, withStandIns } from '../../model/secrets/stand-ins';
import { isWithin } from '../../model/text/paths';
import { withValuesHidden } from '../../pipeline/resolve/hidden-values';

export const copiesOf = (files: ReadonlyMap<string, string | Uint8Array>): CopiedFile[] =>
  [...files].map(([path, content]) => ({ path, content: Buffer.from(content) }));

function addPlainFolder(folder: string, copies: readonly CopiedFile[], content: Content): void {
  const paths = copies.map(({ path }) => path).filter((path) => isWithin(folder, path));
  if (paths.length === 0) content.skip('a path that does not exist', '');
  for (const path of paths)
    if ([...KUSTOMIZATION_NAMES, 'Chart.yaml'].includes(posix.basename(path)))
      content.skip(`${path}, which engines treat differently`, '');
    else if (/\.ya?ml$/.test(path) && !/(^|\/)\./.test(path)) addPlainFile(path, content);
}

/** Undefined, with a finding, unless all of the folder could be read. */
async function objectsOfFolder(
  folder: string,
  copies: readonly CopiedFile[],
  findings: Finding[],
): Promise<Manifest[] | undefined> {
  const root = mkdtempSync(join(tmpdir(), 'keelson-folder-'));
  const stage = new Stage(new Repository(root));
  try {
    for (const { path, content } of copies) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    }
    const content = new Content(stage.repository, { path: folder });
    if (kustomizationIn(stage.repository, folder) === undefined) addPlainFolder(folder, copies, content);
    else
      for (const { document, file } of await build(
        stage,
        stage.stage(stage.repository, folder, content.origin),
        content,
      ))
        content.add(document, file);
    const [gap] = [
      ...content.unread.map(({ what }) => what),
      ...content.releases.map(({ chart }) => `the chart ${chart.name}`),
    ];
    findings.push(...content.findings);
    if (gap !== undefined) {
      const message = `The folder ${folder} stays unchecked, because it uses ${gap}.`;
      findings.push(warning('stale-lock', content, message, 'Copy that into the folder.'));
    }
    return gap === undefined && content.findings.length === 0
      ? content.objects.map(({ manifest }) => manifest)
      : undefined;
  } finally {
    stage.dispose();
    rmSync(root, { recursive: true });
  }
}

/** Builds a copied kustomize folder, and records its objects. */
export async function lockFolder(
  { folder, files }: LockInputs['folders'][number],
  lock: Lock,
  findings: Finding[],
): Promise<void> {
  const copies = copiesOf(files);
  const manifests = await objectsOfFolder(folder, copies, findings);
  if (manifests) lock.folders[folderKey(folder, copies)] = withValuesHidden(manifests, copies);
}

/** Records what a tenant's repository holds now. What cannot be read keeps its old entry, and so the order stays. */
export async function lockTenant(
  { remote, origin }: NonNullable<LockInputs['tenants']>[number],
  old: Lock,
  lock: Lock,
  findings: Finding[],
): Promise<void> {
  const { repo, url, path, revision } = remote;
  const [key, found] = [tenantKey(remote), [] as Finding[]];
  const files = collecting(found, () =>
    atRevision(repo?.pushUrl ?? url, revision, (git) =>
      unpack(git.bytes(['archive', '--format=tar', '--prefix=top/', 'FETCH_HEAD']), { origin }),
    ),
  );
  const copies = files && copiesOf(files);
  const manifests = copies && (await objectsOfFolder(path, copies, found));
  const entry = manifests ? withStandIns(manifests, copies).map(withoutSettings) : old.folders[key];
  if (entry) lock.folders[key] = entry;
  const inRepository = (finding: Finding): Finding => ({
    ...finding,
    path: origin.path,
    message: `In ${url}: ${finding.message}`,
  });
  findings.push(
    ...found
      .map(inRepository)
      .map((finding) => lowered(finding, "a tenant's repository does not hold up the platform")),
  );
}
