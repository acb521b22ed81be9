import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startChartServer } from './chart-server';
import { createSshKey, startGitea } from './gitea';
import { startKube } from './kube';
import { Kubelet } from './kubelet';
import type { Lab } from './lab';
import { KEELSON, REPOSITORY } from './project';
import { type Fixture, object, writeRepository } from './repository';

export type OldCluster = Awaited<ReturnType<typeof startOldCluster>>;

export const deployment = (name: string, namespace?: string) =>
  object('apps/v1', 'Deployment', name, namespace, {
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name: 'main', image: `registry.example/${name}:1` }] },
      },
    },
  });

export const claim = (name: string, namespace?: string) =>
  object('v1', 'PersistentVolumeClaim', name, namespace, {
    spec: { storageClassName: 'disk', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });

export const storageClass = object('storage.k8s.io/v1', 'StorageClass', 'disk', undefined, {
  provisioner: 'lab.example/disk',
});

/** Its pods restart whenever the chart's version or a value changes. */
export const CHART_FILES = {
  'values.yaml': 'greeting: hello\n',
  'templates/all.yaml': `apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Release.Name }} }
spec:
  selector: { matchLabels: { app: {{ .Release.Name }} } }
  template:
    metadata:
      labels: { app: {{ .Release.Name }} }
      annotations: { chart: {{ .Chart.Version | quote }}, values: {{ toJson .Values | quote }} }
    spec: { containers: [{ name: main, image: registry.example/web:1 }] }
`,
};

/** A cluster "oak" that is to follow the repository "old", and an empty repository "fleet" for its import. */
export async function startOldCluster(lab: Lab) {
  const [kube, gitea, charts] = await Promise.all([startKube(lab, 'oak'), startGitea(lab), startChartServer(lab)]);
  const kubelet = new Kubelet(lab, kube);
  const key = await createSshKey(lab, 'deploy');
  for (const name of ['old', 'fleet']) await gitea.createRepo(name);
  await gitea.addDeployKey('old', 'oak', key.publicKey);
  const [old, project] = [lab.folder('old'), join(lab.dir, 'project')];
  const env = { ...gitea.asOwner, KUBECONFIG: kube.kubeconfig };
  const keelson = (...args: string[]) => lab.attempt(process.execPath, [KEELSON, ...args], { cwd: project, env });

  async function push(cwd: string, repo: string) {
    const git = (...args: string[]) => lab.run('git', args, { cwd, env });
    await git('init', '--quiet', '--initial-branch=main');
    await git('config', 'remote.origin.url', gitea.sshUrl(repo));
    await git('add', '--all');
    await git('commit', '--quiet', '--allow-empty', '--message', 'Update');
    await git('push', '--quiet', 'origin', 'main');
  }

  async function succeed(...args: string[]) {
    const { status, output } = await keelson(...args);
    if (status !== 0) throw new Error(`keelson ${args.join(' ')} exited with ${status}:\n${output}`);
    return output;
  }

  return {
    kube,
    kubelet,
    gitea,
    key,
    project,
    keelson,
    succeed,
    chart: await charts.publish('web', CHART_FILES),
    pushOld: (files: Fixture) => push(writeRepository(lab, files, undefined, old), 'old'),
    /** Synthesizes first. */
    pushNew: async () => (await succeed('synth'), push(project, 'fleet')),
    async importEntry(entry: string) {
      const flags = [
        '--repo',
        gitea.sshUrl('fleet'),
        '--known-hosts',
        lab.write('hosts', gitea.knownHosts),
        '--cluster',
        'oak',
      ];
      const args = [
        KEELSON,
        'import',
        entry,
        '--into',
        project,
        '--no-install',
        '--install-from',
        REPOSITORY,
        ...flags,
      ];
      const output = await lab.run(process.execPath, args, { cwd: old, env });
      // The project finds this checkout as "keelson", and its packages one folder up.
      mkdirSync(join(project, 'node_modules'));
      symlinkSync(REPOSITORY, join(project, 'node_modules/keelson'));
      symlinkSync(join(REPOSITORY, 'node_modules'), join(lab.dir, 'node_modules'));
      return output;
    },
    /** All that an adoption must keep: UIDs, pod templates and Helm's records. */
    async fingerprint(...engineKinds: string[]) {
      const kinds = ['namespaces,crds,pv,pvc,deployments,configmaps,secrets', ...engineKinds].join(',');
      const { items } = JSON.parse(await kube.kubectl(['get', kinds, '--all-namespaces', '-o', 'json']));
      return items.map(({ kind, metadata, spec }: any) =>
        [
          kind,
          metadata.name,
          metadata.uid,
          metadata.deletionTimestamp,
          kind === 'Deployment' && JSON.stringify(spec.template),
        ].join(' '),
      );
    },
    /** Kills the command as soon as it begins a step for the first time, and starts it again. Gives the number of kills. */
    async killAtEachStep(args: string[], between: () => Promise<unknown>) {
      const begun = new Set<string>();
      for (let kills = 0; ; kills++) {
        const run = lab.start(`adopt-${args.length}-${kills}`, process.execPath, [KEELSON, ...args], {
          cwd: project,
          env,
        });
        const stepsOf = () => run.log().match(/^(adding|keeping|moving|handing|removing) .*/gm) ?? [];
        while (stepsOf().every((line) => begun.has(line)) && !/follows the|^error|Error/m.test(run.log()))
          await sleep(10);
        await sleep(25);
        await run.stop();
        if (/^error|Error/m.test(run.log())) throw new Error(run.log());
        if (/follows the/.test(run.log())) return kills;
        for (const line of stepsOf()) begun.add(line);
        await between();
      }
    },
  };
}
