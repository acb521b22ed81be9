import {
  appendFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { Annotations, LocalBackend, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { STATES_VARIABLE, type StatePlace } from '../model/cluster/takeover';
import { refuse } from '../model/findings/finding';
import { textAt } from '../model/kubernetes/manifest';
import { encryptedName } from '../model/secrets/ciphertext';
import { aroundSynthesis } from './stack-folder';

/** The props of `TerraformState`. */
export interface TerraformStateProps {
  /**
   * Creates the backend of one stack, such as `new S3Backend(stack, { bucket, key: `${key}.tfstate` })`.
   * @default local state, in `<directory>/<key>.tfstate`
   */
  readonly backend?: (stack: TerraformStack, key: string) => unknown;
  /**
   * Holds each stack's provider lock file and local state, out of reach of a clean-up of cdktf.out.
   * @default 'stacks'
   */
  readonly directory?: string;
}

const IGNORED = `# Commit the provider lock files. The state holds generated private keys.
*.tfstate
*.tfstate.*
!*.enc.tfstate
/*/*
!/*/.terraform.lock.hcl
`;

const settings = new WeakMap<Construct, TerraformStateProps>();

/** Where all Keelson stacks of an App keep their state. Declare it before them. */
export class TerraformState extends Construct {
  constructor(scope: Construct, id: string, props: TerraformStateProps) {
    super(scope, id);
    if (settings.has(this.node.root)) {
      const fix = 'Declare one TerraformState, before the first stack.';
      refuse('misplaced', { origin: { path: this.node.path } }, 'The state of this App is already settled.', fix);
    }
    settings.set(this.node.root, props);
  }
}

/** Terraform keeps its lock file in the stack's folder and replaces a link there, so the whole folder is the link. */
function linkFolder(link: string, target: string): void {
  mkdirSync(target, { recursive: true });
  const ignoreFile = join(dirname(target), '.gitignore');
  if (!existsSync(ignoreFile)) writeFileSync(ignoreFile, IGNORED);
  const isOtherFolder = lstatSync(link, { throwIfNoEntry: false })?.isDirectory();
  if (isOtherFolder && readdirSync(link).some((name) => name.includes('.tfstate'))) {
    const message = 'This folder contains a Terraform state, and would be replaced.';
    refuse('foreign-file', { origin: { path: '', file: link } }, message, `Move the state to ${target}.tfstate.`);
  }
  rmSync(link, { recursive: true, force: true });
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(relative(realpathSync(dirname(link)), realpathSync(target)), link, 'junction');
}

/** A stack whose state and provider lock file outlive cdktf.out. */
export class DurableStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    const { root } = this.node;
    settings.set(root, settings.get(root) ?? {});
    const { backend, directory = 'stacks' } = settings.get(root) ?? {};
    aroundSynthesis(this, (folder, synthesize) => {
      if (process.env[STATES_VARIABLE]) return;
      linkFolder(resolve(folder), resolve(directory, id));
      synthesize();
    });
    if (backend) {
      backend(this, id);
      return;
    }
    // Relative, so that the project can move.
    new LocalBackend(this, { path: `../${id}.tfstate` });
    const state = `${join(directory, id)}.tfstate`;
    if (!existsSync(encryptedName(state))) {
      const message = `The state is the local file ${state}. Keep it in Git with "keelson secrets", or set a backend with TerraformState.`;
      Annotations.of(this).addWarning(message);
    } else if (!existsSync(state)) {
      Annotations.of(this).addWarning(`${state} is encrypted. Run "keelson secrets decrypt" before you deploy.`);
    }
  }
}

/** Tells "keelson doctor" where the cluster's state is, if it is asking. */
export function reportState(stack: TerraformStack, cluster: string): boolean {
  const report = process.env[STATES_VARIABLE];
  if (!report) return false;
  const { directory = 'stacks' } = settings.get(stack.node.root) ?? {};
  const folder = join(stack instanceof DurableStack ? directory : 'cdktf.out/stacks', stack.node.id);
  const path = textAt(stack.toTerraform(), 'terraform', 'backend', 'local', 'path');
  const place: StatePlace = { cluster, file: path && resolve(folder, path) };
  appendFileSync(report, `${JSON.stringify(place)}\n`);
  return true;
}
