import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import spawn from 'cross-spawn';
import pLimit from 'p-limit';
import { at, listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { parseJson } from '../../model/text/yaml-reader';

/** A person may have to open a browser, or type a code. */
const [SILENT_SECONDS, ASKING_SECONDS] = [120, 600];
/** Two plug-ins that ask at once would share the keyboard. */
const oneAtATime = pLimit(1);

export interface ExecCredential {
  readonly token?: string;
  readonly cert?: string;
  readonly key?: string;
  /** In milliseconds since 1970. */
  readonly expires: number;
}

/** A kubeconfig's credential plug-in, run as kubectl runs it: it may prompt, and its answer lasts until it expires. */
export class ExecPlugin {
  private current?: Promise<ExecCredential>;

  constructor(
    private readonly exec: unknown,
    /** What it is told about the cluster, if it asks. */
    private readonly cluster: object | undefined,
  ) {}

  private async run(interactive: boolean): Promise<ExecCredential> {
    const { exec, cluster } = this;
    const [command = '', seconds] = [textAt(exec, 'command'), interactive ? ASKING_SECONDS : SILENT_SECONDS];
    const info = { apiVersion: at(exec, 'apiVersion'), kind: 'ExecCredential', spec: { interactive, cluster } };
    const own = listAt(exec, 'env').map((one) => [textAt(one, 'name') ?? '', textAt(one, 'value')] as const);
    const child = spawn(command, textsAt(exec, 'args'), {
      env: { ...process.env, ...Object.fromEntries(own), KUBERNETES_EXEC_INFO: JSON.stringify(info) },
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    const signal = AbortSignal.timeout(seconds * 1000);
    const [output, [status]] = await Promise.all([
      child.stdout ? text(child.stdout) : '',
      once(child, 'exit', { signal }) as Promise<unknown[]>,
    ]).catch(() => {
      child.kill('SIGKILL');
      throw new Error(
        signal.aborted
          ? `its credential plug-in gave no answer in ${seconds} s`
          : `its credential plug-in "${command}" cannot be started. ${textAt(exec, 'installHint') ?? ''}`,
      );
    });
    if (status !== 0) throw new Error(`its credential plug-in "${command}" failed; its own message, if any, is above`);
    const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp'].map(
      (field) => textAt(parseJson(output), 'status', field),
    );
    if (!token && !cert) throw new Error('its credential plug-in did not print an ExecCredential');
    return { token, cert, key, expires: expiry === undefined ? Infinity : Date.parse(expiry) };
  }

  private renew(): Promise<ExecCredential> {
    const [mode, hasTerminal] = [textAt(this.exec, 'interactiveMode'), isatty(0)];
    if (mode === 'Always' && !hasTerminal) return Promise.reject(new Error('its credential plug-in needs a terminal'));
    return mode !== 'Never' && hasTerminal ? oneAtATime(() => this.run(true)) : this.run(false);
  }

  /** `refused` is a credential that the server has just turned down. */
  async credential(refused?: ExecCredential): Promise<ExecCredential> {
    const asked = this.current;
    const known = await asked?.catch(() => undefined);
    if (known && known !== refused && known.expires > Date.now()) return known;
    // Another request may have asked for a new one meanwhile.
    if (this.current === asked || !this.current) this.current = this.renew();
    return this.current;
  }
}
