import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { Puller } from '../../io/charts/pull';
import { atRevision } from '../../io/git/fetch-revision';
import { GitTree } from '../../io/git/git-tree';
import { replaceFile } from '../../io/replace-file';
import { pullArtifact } from '../../io/source/artifacts';
import { cacheFolderOf, pinOf } from '../../io/source/remotes';
import { EMPTY_FOLDER, type FilesAndLinks, writeFilesInto } from '../../io/tree/write-files';
import { localChartPlan } from '../../model/charts/files';
import { compareText } from '../../model/collections';
import { aboutFile, error, KeelsonError, messageOf, warning } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { emptyLock, type Lock, type LockedSource } from '../../model/formats/lock';
import { type ExternalSource, FETCHED_FILE, isRange } from '../../model/git/remote-source';
import { withoutLogins } from '../../model/secrets/text';
import { type LoadedRepository, loadRepository } from '../../repository/load';
import type { LockOptions } from './lock';

// Fetches what an existing repository takes from elsewhere, so that a check needs no network.

const MAX_ROUNDS = 10;
const FILE_TIME_LIMIT_MS = 60_000;
/** The repository may be a stranger's, so it must not make Git read this machine or start a helper. */
const FETCHABLE = /^((https?|ssh|oci):\/\/|\w[-\w.]*@[\w.][-\w.]*:)/;

interface Fetched {
  readonly files: FilesAndLinks;
  /** The commit, the digest of the artifact, or the version of the chart. */
  readonly resolved: string;
}

async function download(source: ExternalSource, puller: Puller): Promise<Fetched> {
  const { type, url, revision, revisionType } = source;
  if (!FETCHABLE.test(url)) throw new Error('only HTTP, SSH and OCI addresses are fetched');
  if (type === 'git')
    return atRevision(url, { type: revisionType, value: revision || 'HEAD' }, (git, folder) => {
      const resolved = git.run(['rev-parse', 'FETCH_HEAD^{commit}']);
      return { files: new GitTree(folder, '.').export(resolved), resolved };
    });
  if (type === 'oci') {
    const { files, digest } = await pullArtifact(url, { type: revisionType, value: revision || 'latest' }, source);
    return { files, resolved: digest };
  }
  if (type === 'chart') {
    const { files } = await puller.pull(
      { repository: url.slice(0, url.lastIndexOf('/')), name: posix.basename(url), version: revision },
      aboutFile(),
    );
    return { files, resolved: localChartPlan(files).version };
  }
  const response = await fetch(url, { signal: AbortSignal.timeout(FILE_TIME_LIMIT_MS) });
  if (!response.ok) throw new Error(`the server answers ${response.status}`);
  return { files: new Map([[FETCHED_FILE, Buffer.from(await response.arrayBuffer())]]), resolved: '' };
}

function digestOfFiles(files: FilesAndLinks): string {
  const hash = createHash('sha256');
  for (const [path, content] of [...files].sort(([a], [b]) => compareText(a, b))) {
    if (content === EMPTY_FOLDER) continue;
    const bytes = 'link' in content ? Buffer.from(content.link) : content;
    hash.update(`${path}\0${'link' in content ? 'link' : ''}${bytes.length}\0`).update(bytes);
  }
  return `sha256:${hash.digest('hex')}`;
}

function store(root: string, entry: LockedSource, files: FilesAndLinks): void {
  const folder = cacheFolderOf(root, entry);
  if (existsSync(folder)) return;
  mkdirSync(dirname(folder), { recursive: true });
  if (realpathSync(dirname(folder)) !== dirname(folder)) throw new Error(`${dirname(folder)} is a link`);
  replaceFile(join(dirname(folder), '.gitignore'), '*\n');
  const draft = mkdtempSync(join(dirname(folder), 'draft-'));
  writeFilesInto(draft, files);
  renameSync(draft, folder);
}

/** With `pinned`, it fetches just that. */
async function fetchSource(
  source: ExternalSource,
  pinned: LockedSource | undefined,
  root: string,
  puller: Puller,
): Promise<LockedSource> {
  const exact = pinned && { revision: pinned.resolved, revisionType: undefined };
  const { files, resolved } = await download({ ...source, ...exact }, puller);
  const entry = { resolved, digest: digestOfFiles(files) };
  if (pinned && entry.digest !== pinned.digest) throw new Error('it has other files than the lock pins');
  store(root, entry, files);
  return entry;
}

/** A source may name more sources, so the repository is read again until it wants no new one. */
export async function loadWithSources(
  path: string,
  options: LockOptions,
  listener: Listener,
): Promise<LoadedRepository> {
  const [sources, tried, puller] = [{} as Lock['sources'], new Set<string>(), new Puller(() => undefined)];
  try {
    for (let round = 1; ; round++) {
      const loaded = await loadRepository(path, options, { purpose: 'lock', lock: { ...emptyLock(), sources } });
      const { remotes, lock, clone } = loaded.opened;
      const wanted = [...remotes.wanted].filter(([key, { source, isAtHand }]) => {
        const isFixed =
          source.type === 'chart' ? !isRange(source.revision) : /^(sha256:|[\da-f]{40}$)/.test(source.revision);
        if (tried.has(key)) return false;
        if (options.frozen) return !isAtHand && pinOf(source, lock.sources) !== undefined;
        return !isAtHand || !isFixed || !Object.hasOwn(lock.sources, key) || options.refresh;
      });
      if (wanted.length === 0 || round === MAX_ROUNDS) return loaded;
      for (const [key, { source }] of wanted) {
        tried.add(key);
        const name = withoutLogins(`${source.url} ${source.revision}`.trim());
        try {
          sources[key] = await fetchSource(
            source,
            options.frozen ? pinOf(source, lock.sources) : undefined,
            clone,
            puller,
          );
          listener.note(`fetched ${name}`);
        } catch (thrown) {
          const cause = thrown instanceof KeelsonError ? (thrown.findings[0]?.message ?? '') : messageOf(thrown);
          const fix =
            'Check the address, the revision and your login, or name a folder for it with --source URL=FOLDER.';
          listener.found(
            (options.frozen ? error : warning)(
              'unresolved-package',
              aboutFile(),
              `${name} could not be fetched: ${cause}`,
              fix,
            ),
          );
        }
      }
    }
  } finally {
    puller.close();
  }
}
