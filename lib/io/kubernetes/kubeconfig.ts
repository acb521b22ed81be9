import type { KubeConfig } from '@kubernetes/client-node' with { 'resolution-mode': 'import' };
import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { uniqueBy } from '../../model/collections';
import { aboutFile, refuse } from '../../model/findings/finding';
import { at, isRecord, listAt } from '../../model/kubernetes/manifest';
import { readGoYaml } from '../../model/text/yaml-go';
import { decodeText } from '../../model/text/yaml-reader';
import { loadClient } from './client';

export type Kubeconfig = Pick<KubeConfig, 'clusters' | 'users' | 'contexts'>;

/** A command with a path starts at the folder of its file. */
function completeExec(exec: unknown, folder: string): void {
  if (!isRecord(exec)) return;
  if (typeof exec.command === 'string' && /[/\\]/.test(exec.command)) exec.command = resolve(folder, exec.command);
}

/** The client library does not know this field. */
function readTokenFile(user: unknown, folder: string): void {
  if (!isRecord(user) || typeof user.tokenFile !== 'string') return;
  const file = resolve(folder, user.tokenFile);
  if (existsSync(file)) user.token = readFileSync(file, 'utf8').trim();
}

/** The files of KUBECONFIG, merged as kubectl does it: the first entry of a name wins. */
export async function readKubeconfig(): Promise<Kubeconfig> {
  const client = await loadClient();
  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  const configs = (listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')])
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isDirectory() === false)
    .flatMap((file) => {
      const [config, text] = [new client.KubeConfig(), decodeText(readFileSync(file), aboutFile(file).origin)];
      if (!/^[^#\s]/m.test(text)) return [];
      try {
        const [parsed] = readGoYaml(text, aboutFile(file).origin);
        for (const entry of listAt(parsed, 'users')) readTokenFile(at(entry, 'user'), dirname(resolve(file)));
        const contexts = listAt(parsed, 'contexts').filter((entry) => typeof at(entry, 'name') === 'string');
        config.loadFromString(JSON.stringify({ ...(parsed as object), contexts }), { onInvalidEntry: 'filter' });
      } catch {
        // The parser's own message quotes the file, with its credentials.
        const message = 'It is not a kubeconfig.';
        refuse('invalid-yaml', aboutFile(file), message, '"kubectl config view" tells where it is wrong.');
      }
      config.makePathsAbsolute(dirname(resolve(file)));
      for (const user of config.users) completeExec(at(user, 'exec'), dirname(resolve(file)));
      return config;
    });
  const merged = <Entry extends { name: string }>(entries: Entry[]): Entry[] => uniqueBy(entries, ({ name }) => name);
  return {
    clusters: merged(configs.flatMap(({ clusters }) => clusters)),
    users: merged(configs.flatMap(({ users }) => users)),
    contexts: merged(configs.flatMap(({ contexts }) => contexts)),
  };
}
