// The files of a chart: from a package, as a digest, and on disk for Helm.

import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import type * as Tar from 'tar';
import type { ChartFiles } from '../../model/charts/render';
import { messageOf, refuse, type Subject } from '../../model/findings/finding';

/** Helm's own limit for a chart once it is unpacked. */
const MAX_BYTES = 100 * 2 ** 20;
const SUBCHART = /^((?:charts\/[^/]+\/)*charts\/[^/]+)\.tgz$/;

interface Budget {
  bytes: number;
}

function entriesOf(archive: Uint8Array, subject: Subject, budget: Budget): [string, Buffer][] {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Every synth loads this file, and few unpack a chart.
  const { list } = require('tar') as typeof Tar;
  const entries: [string, Buffer[]][] = [];
  try {
    list({
      sync: true,
      strict: true,
      onReadEntry(entry) {
        if ((budget.bytes -= entry.size) < 0) throw new Error(`it is larger than ${MAX_BYTES / 2 ** 20} MiB`);
        const [path, chunks] = [
          posix.normalize(entry.path.replaceAll('\\', '/')).replace(/^[^/]*\//, ''),
          [] as Buffer[],
        ];
        if (path.split('/').includes('..')) throw new Error(`${path} leads out of it`);
        // What it lists was left out when the chart was packaged, and must not apply to unpacked subcharts.
        if (entry.type === 'File' && path !== '.helmignore') entries.push([path, chunks]);
        entry.on('data', (chunk) => chunks.push(chunk));
      },
    }).end(Buffer.from(archive));
  } catch (thrown) {
    refuse('helm-failed', subject, `A chart's package cannot be unpacked: ${messageOf(thrown)}.`, 'Check the package.');
  }
  return entries.map(([path, chunks]) => [path, Buffer.concat(chunks)]);
}

/** Each packaged subchart becomes a folder, so that its values and templates can be read like any others. */
export function withSubchartsUnpacked(
  files: Iterable<readonly [string, Uint8Array]>,
  subject: Subject,
  budget: Budget = { bytes: MAX_BYTES },
): ChartFiles {
  return new Map(
    [...files].flatMap(([path, content]) => {
      const folder = SUBCHART.exec(path)?.[1];
      if (folder === undefined) return [[path, content] as const];
      const inner = withSubchartsUnpacked(entriesOf(content, subject, budget), subject, budget);
      return [...inner].map(([file, bytes]) => [`${folder}/${file}`, bytes] as const);
    }),
  );
}

export function unpack(archive: Uint8Array, subject: Subject): ChartFiles {
  const budget = { bytes: MAX_BYTES };
  return withSubchartsUnpacked(entriesOf(archive, subject, budget), subject, budget);
}

export function writeFiles(folder: string, files: ChartFiles): void {
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}
