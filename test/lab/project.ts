import { readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Lab } from './lab';

export const REPOSITORY = resolve(__dirname, '../..');
const BUILT = join(REPOSITORY, 'dist/lib');
export const KEELSON = join(BUILT, 'cli/main.js');

/** The projects are CommonJS, so tsx can do without the thread that its loader of ES modules starts. */
const TSX = ['--require', 'tsx/cjs'];

/** A user's project that imports this checkout as `keelson`, with the same entry files as clusters/. */
export class Project {
  readonly dir: string;
  readonly env: Record<string, string | undefined> = {};

  constructor(
    private readonly lab: Lab,
    name: string,
    files: Record<string, string>,
  ) {
    this.dir = lab.folder(name);
    symlinkSync(join(REPOSITORY, 'node_modules'), join(this.dir, 'node_modules'));
    const paths = { keelson: [join(BUILT, 'index.js')], 'keelson/*': [join(BUILT, '*/index.js')] };
    this.write('tsconfig.json', JSON.stringify({ compilerOptions: { target: 'ES2022', paths } }));
    this.write('.gitignore', 'node_modules\n*.out\nstacks\n');
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    for (const file of ['cdk8s.yaml', 'cdktf.json', 'clusters/manifests.ts', 'clusters/stacks.ts']) {
      if (file in files) continue;
      this.write(file, readFileSync(join(REPOSITORY, file), 'utf8').replace('--import tsx', TSX.join(' ')));
    }
  }

  write(path: string, content: string | Uint8Array) {
    return this.lab.write(join(this.dir, path), content);
  }

  read(path: string) {
    return readFileSync(join(this.dir, path), 'utf8');
  }

  edit(path: string, from: string, to: string) {
    expect(this.read(path)).toContain(from);
    this.write(
      path,
      this.read(path).replace(from, () => to),
    );
  }

  private get options() {
    return { cwd: this.dir, env: this.env };
  }

  private cli = (name: string) => join(REPOSITORY, 'node_modules/.bin', name);

  synth() {
    return this.lab.run(this.cli('cdk8s'), ['synth', '--no-check-upgrade'], this.options);
  }

  /** Writes the manifests without the cdk8s CLI. */
  synthManifests() {
    return this.lab.run(process.execPath, [...TSX, 'clusters/manifests.ts'], this.options);
  }

  /** Writes the stacks without the cdktf CLI, which takes several seconds to start. */
  synthStacks() {
    return this.lab.run(process.execPath, [...TSX, 'clusters/stacks.ts'], this.options);
  }

  keelson(...args: string[]) {
    return this.lab.attempt(process.execPath, [KEELSON, ...args], this.options);
  }

  cdktf(...args: string[]) {
    return this.lab.run(this.cli('cdktf'), args, this.options);
  }

  terraform(stack: string, ...args: string[]) {
    const cwd = join(this.dir, 'cdktf.out/stacks', stack);
    return this.lab.attempt(this.env.TERRAFORM_BINARY_NAME ?? 'terraform', [args[0], '-no-color', ...args.slice(1)], {
      cwd,
      env: this.env,
    });
  }

  /** Runs Terraform on a stack and expects it to succeed. */
  async expectTerraform(stack: string, ...args: string[]) {
    const { status, output, stdout } = await this.terraform(stack, ...args);
    if (status !== 0) throw new Error(`terraform ${args.join(' ')} exited with ${status}:\n${output.slice(-6000)}`);
    return stdout;
  }

  apply = (stack: string) => this.expectTerraform(stack, 'apply', '-auto-approve', '-input=false');
  expectNoChanges = (stack: string) => this.expectTerraform(stack, 'plan', '-detailed-exitcode', '-input=false');

  run(program: string, ...args: string[]) {
    return this.lab.run(program, args, this.options);
  }

  git(...args: string[]) {
    return this.lab.run('git', args, this.options);
  }

  /** Commits everything, pushes it and gives the commit. */
  async push(url: string) {
    await this.git('init', '--quiet', '--initial-branch=main');
    await this.git('add', '--all');
    await this.git('commit', '--quiet', '--message', 'Update');
    await this.git('push', '--quiet', url, 'main');
    return (await this.git('rev-parse', 'HEAD')).trim();
  }
}
