import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { contentOfChart } from '../../model/charts/files';
import type { ChartCache, ChartFiles, ChartInfo, ChartObject, Render } from '../../model/charts/render';
import { aboutFile, refuse } from '../../model/findings/finding';
import { digestOf } from '../../model/formats/lock';
import { at, isRecord, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { memoized, remember } from '../../model/memo';
import { parseJson } from '../../model/text/yaml-reader';
import { describeChart } from '../../pipeline/charts/describe';
import { isWiring } from '../../pipeline/charts/objects';
import { podSpecOf } from '../../pipeline/order/pod-needs';
import { ownPackage } from '../programs/installation';
import { replaceFile } from '../replace-file';
import { withSubchartsUnpacked } from './package';

// Packages and renders, beside the lock. Git ignores them, and whatever is missing or damaged is made again.

export const CACHE_FOLDER = '.keelson/charts';
/** A new one makes every release render again. */
const CACHE_VERSION = 2;
const LARGE_OBJECT = 2000;

let stamp: string | undefined;

/** A render holds the verdicts of this Keelson's schemas. */
function renderFile(entry: string, content: string): string {
  stamp ??= `${CACHE_VERSION} ${ownPackage().version}`;
  return `renders/${digestOf([entry, content, stamp])}.json`;
}

function stubOf({ apiVersion, kind, metadata, spec }: Manifest): Manifest {
  const identity = { group: at(spec, 'group'), names: at(spec, 'names'), scope: at(spec, 'scope') };
  return { apiVersion, kind, metadata, ...(kind === 'CustomResourceDefinition' && { spec: identity }) };
}

export class ChartStore implements ChartCache {
  private readonly known = new Map<string, unknown>();
  private readonly packages = new Map<string, ChartFiles>();
  private readonly folder: string;

  /** With `isReadOnly`, what is added stays in memory. */
  constructor(
    lockFile: string,
    private readonly isReadOnly = false,
  ) {
    this.folder = resolve(dirname(lockFile), CACHE_FOLDER);
  }

  private bytes(file: string): Buffer | undefined {
    const path = join(this.folder, file);
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined;
  }

  private read(file: string): unknown {
    if (!this.known.has(file)) this.known.set(file, parseJson(this.bytes(file)?.toString() ?? ''));
    return this.known.get(file);
  }

  private write(file: string, content: () => string | Buffer): void {
    if (this.isReadOnly) return;
    mkdirSync(dirname(join(this.folder, file)), { recursive: true });
    if (!existsSync(join(this.folder, '.gitignore'))) writeFileSync(join(this.folder, '.gitignore'), '*\n');
    replaceFile(join(this.folder, file), content());
  }

  hasPackage(content: string): boolean {
    return this.packages.has(content) || existsSync(join(this.folder, `packages/${content}.gz`));
  }

  package(content: string): ChartFiles | undefined {
    if (this.packages.has(content)) return this.packages.get(content);
    try {
      const stored = JSON.parse(gunzipSync(this.bytes(`packages/${content}.gz`) ?? '').toString()) as [
        string,
        string,
      ][];
      const files = new Map(stored.map(([path, bytes]) => [path, Buffer.from(bytes, 'latin1')]));
      const isInside = [...files.keys()].every((path) => !path.split(/[/\\]/).includes('..'));
      return isInside && contentOfChart(files) === content ? remember(this.packages, content, files) : undefined;
    } catch {
      return undefined;
    }
  }

  /** Gives the digest of its files. */
  addPackage(files: ChartFiles): string {
    const content = contentOfChart(files);
    const pairs = (): unknown => [...files].map(([path, bytes]) => [path, Buffer.from(bytes).toString('latin1')]);
    if (!this.package(content)) this.write(`packages/${content}.gz`, () => gzipSync(JSON.stringify(pairs())));
    this.packages.set(content, files);
    this.info(content);
    return content;
  }

  info(content: string): ChartInfo | undefined {
    const [file, stored] = [`packages/${content}.json`, this.read(`packages/${content}.json`)];
    if (isRecord(stored)) return stored;
    const files = this.package(content);
    if (!files) return undefined;
    const info = describeChart(withSubchartsUnpacked(files, aboutFile()));
    this.known.set(file, info);
    this.write(file, () => JSON.stringify(info));
    return info;
  }

  private readonly isComplete = memoized((objects: readonly ChartObject[]) =>
    objects.every(({ body }) => body === undefined || existsSync(join(this.folder, `objects/${body}.json`))),
  );

  render(entry: string, content: string): Render | undefined {
    const render = this.read(renderFile(entry, content));
    const objects = at(render, 'objects');
    const isUsable = Array.isArray(objects) ? this.isComplete(objects as ChartObject[]) : textAt(render, 'failure');
    return isUsable ? (render as Render) : undefined;
  }

  /** Synth then reads a few kilobytes for each release, and not its CRDs and dashboards. */
  private withBodyApart(object: ChartObject): ChartObject {
    const { manifest, isValid } = object;
    const text =
      isValid && !isWiring(manifest) && !podSpecOf(manifest) && manifest.kind !== 'Secret'
        ? JSON.stringify(manifest)
        : '';
    if (text.length < LARGE_OBJECT) return object;
    const body = digestOf(text);
    this.write(`objects/${body}.json`, () => text);
    return { ...object, manifest: stubOf(manifest), body };
  }

  addRender(entry: string, content: string, render: Render): void {
    this.known.set(renderFile(entry, content), render);
    this.write(renderFile(entry, content), () =>
      JSON.stringify(
        'objects' in render ? { ...render, objects: render.objects.map((one) => this.withBodyApart(one)) } : render,
      ),
    );
  }

  whole({ manifest, body }: ChartObject): Manifest {
    const stored = body === undefined ? manifest : this.read(`objects/${body}.json`);
    if (isRecord(stored)) return stored as Manifest;
    const fix = 'Delete this folder, and run "keelson lock".';
    return refuse('invalid-record', aboutFile(relative('.', this.folder)), 'The cache of charts is damaged.', fix);
  }
}
