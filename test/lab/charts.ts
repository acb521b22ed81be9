import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toYamlDocuments } from '../../lib/model/text/yaml-text';
import { upstreamDocuments, upstreamFile } from '../../scripts/upstream';
import { OWNER, PASSWORD, type Gitea } from './gitea';
import type { Lab } from './lab';

interface Chart {
  name: string;
  version: string;
}

/** A folder of the real charts, unpacked, each under its name. Without it the lab uses stand-ins. */
export const REAL_CHARTS = process.env.KEELSON_LAB_CHARTS;

const argoConfigMap = (name: string, data: string) => `apiVersion: v1
kind: ConfigMap
metadata:
  name: ${name}
  labels: { app.kubernetes.io/part-of: argocd }
data:
${data}
`;

const settingsOf = (path: string) => `{{- range $key, $value := omit ${path} "create" "annotations" }}
  {{ toJson $key }}: {{ toString $value | toJson }}
{{- end }}`;

/** Objects that must follow the values, because a real controller reads them. An empty text drops the object. */
const TEMPLATES: Record<string, Record<string, string>> = {
  'argo-cd': {
    'argocd-cm': argoConfigMap('argocd-cm', settingsOf('.Values.configs.cm')),
    'argocd-cmd-params-cm': argoConfigMap('argocd-cmd-params-cm', settingsOf('.Values.configs.params')),
    'argocd-rbac-cm': argoConfigMap('argocd-rbac-cm', settingsOf('.Values.configs.rbac')),
    'argocd-ssh-known-hosts-cm': argoConfigMap(
      'argocd-ssh-known-hosts-cm',
      '  ssh_known_hosts: {{ print .Values.configs.ssh.knownHosts .Values.configs.ssh.extraHosts | toJson }}',
    ),
    'argocd-tls-certs-cm': argoConfigMap('argocd-tls-certs-cm', '  {{ toJson .Values.configs.tls.certificates }}'),
    'argocd-secret':
      '{{- if .Values.configs.secret.createSecret }}\napiVersion: v1\nkind: Secret\nmetadata: { name: argocd-secret }\n{{- end }}',
  },
  'nfs-subdir-external-provisioner': { 'nfs-client': '' },
};

/** Where the real chart has its CRDs as templates, the expression for their annotations. */
const CRD_ANNOTATIONS: Record<string, string> = {
  'argo-cd': 'merge (dict "helm.sh/resource-policy" (ternary "keep" "" .Values.crds.keep)) .Values.crds.annotations',
  flux2: '.Values.crds.annotations',
  metallb: 'dict',
};

function writeChart(lab: Lab, { name, version }: Chart, files: Record<string, string>) {
  lab.write(`charts/${name}-${version}/Chart.yaml`, `apiVersion: v2\nname: ${name}\nversion: ${version}\n`);
  for (const [path, content] of Object.entries(files)) lab.write(`charts/${name}-${version}/${path}`, content);
  return join(lab.dir, 'charts', `${name}-${version}`);
}

/** It stays whole, so that its chart remains too large for client-side apply. */
const LARGE_CRD = 'securitypolicies.gateway.envoyproxy.io';

/** Argo CD reloads all schemas at each change of a CRD, and with their descriptions it falls minutes behind. */
function withoutDescriptions(crd: any) {
  if (crd.metadata.name === LARGE_CRD) return crd;
  return JSON.parse(JSON.stringify(crd), (key, value) =>
    key === 'description' && typeof value === 'string' ? undefined : value,
  );
}

function crdFiles(chart: string): Record<string, string> {
  const crds = upstreamDocuments(chart, 'crds.yaml').map(withoutDescriptions);
  if (crds.length === 0) return {};
  const annotations = CRD_ANNOTATIONS[chart];
  if (!annotations) {
    if (chart !== 'gateway-helm') return { 'crds/all.yaml': toYamlDocuments(crds) };
    // In a subchart, as upstream has them: Helm's record of a release has no room for these.
    const files = crds.map((crd) => [`charts/crds/crds/${crd.metadata.name}.yaml`, toYamlDocuments([crd])]);
    return { 'charts/crds/Chart.yaml': 'apiVersion: v2\nname: crds\nversion: 0.0.0\n', ...Object.fromEntries(files) };
  }
  const template = ({ apiVersion, kind, metadata }: any) => `apiVersion: ${apiVersion}
kind: ${kind}
metadata:
  name: ${metadata.name}
  annotations: {{ ${annotations} | toJson }}
spec: {{ .Files.Get "specs/${metadata.name}" }}
`;
  return Object.fromEntries(
    crds.flatMap((crd) => [
      [`specs/${crd.metadata.name}`, JSON.stringify(crd.spec)],
      [`templates/${crd.metadata.name}.yaml`, template(crd)],
    ]),
  );
}

/** The real chart if there is one, else upstream's CRDs and default objects wrapped as a chart. */
export function upstreamChart(lab: Lab, chart: Chart) {
  if (REAL_CHARTS) return join(REAL_CHARTS, chart.name);
  const templates = TEMPLATES[chart.name] ?? {};
  const objects = (upstreamDocuments(chart.name, 'objects.yaml') as any[]).filter(
    ({ metadata }) => !(metadata.name in templates),
  );
  const schema = upstreamFile(chart.name, 'values.schema.json');
  return writeChart(lab, chart, {
    ...crdFiles(chart.name),
    ...Object.fromEntries(Object.entries(templates).map(([name, template]) => [`templates/${name}.yaml`, template])),
    ...(existsSync(schema) && { 'values.schema.json': readFileSync(schema, 'utf8') }),
    'values.yaml': readFileSync(upstreamFile(chart.name, 'values.yaml'), 'utf8'),
    'objects.txt': toYamlDocuments(objects),
    // The operator's objects were rendered for another namespace than the one that we install it in.
    'templates/objects.yaml': `{{ .Files.Get "objects.txt" | replace "namespace: sops\\n" (printf "namespace: %s\\n" .Release.Namespace) }}`,
  });
}

/** A small chart of our own: a Deployment, and a ConfigMap that shows the values it was given. */
export function sampleChart(lab: Lab, chart: Chart, moreFiles: Record<string, string> = {}) {
  return writeChart(lab, chart, {
    'values.yaml': 'replicas: 1\nlimits: { cpu: 1, memory: 1Gi }\n',
    'templates/objects.yaml': `apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Release.Name }} }
spec:
  replicas: {{ .Values.replicas }}
  selector: { matchLabels: { app: {{ .Release.Name }} } }
  template:
    metadata: { labels: { app: {{ .Release.Name }} } }
    spec: { containers: [{ name: main, image: registry.example/${chart.name} }] }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }}-values }
binaryData: { values: {{ toJson .Values | b64enc }} }
`,
    ...moreFiles,
  });
}

async function packageChart(lab: Lab, folder: string, version?: string) {
  const output = await lab.run('helm', [
    'package',
    folder,
    '--destination',
    lab.folder('packages'),
    ...(version ? ['--version', version] : []),
  ]);
  return output.slice(output.indexOf('/')).trim();
}

/** Puts charts into Gitea's Helm repository. */
export async function publishCharts(lab: Lab, gitea: Gitea, folders: string[], version?: string) {
  for (const folder of folders) {
    await gitea.call(
      'POST',
      `/api/packages/${OWNER}/helm/api/charts`,
      readFileSync(await packageChart(lab, folder, version)),
    );
  }
}

/** Puts charts into Gitea's OCI registry, which then lets nobody in without a password. */
export async function pushCharts(lab: Lab, gitea: Gitea, folders: string[]) {
  const login = ['--ca-file', gitea.tls.certFile, '--username', OWNER, '--password', PASSWORD];
  for (const folder of folders)
    await lab.run('helm', ['push', await packageChart(lab, folder), `oci://${gitea.host}/${OWNER}`, ...login]);
  await gitea.call('PATCH', `/api/v1/admin/users/${OWNER}`, { login_name: OWNER, source_id: 0, visibility: 'private' });
}
