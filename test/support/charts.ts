import { typedChartOf } from '../../lib/workflows/lock/types-file';

/** What is no text is written as JSON. */
const chartFiles = (files: Record<string, unknown>) =>
  new Map(
    Object.entries(files).map(([path, content]) => [
      path,
      Buffer.from(typeof content === 'string' ? content : JSON.stringify(content)),
    ]),
  );

export const typedChart = (files: Record<string, unknown>) => typedChartOf(chartFiles(files));

export function widgetCrd(group = 'example.test', versions = ['v1']) {
  const size = { type: 'integer', description: 'How many.' };
  const spec = { type: 'object', required: ['size'], properties: { size, colour: { type: 'string', enum: ['red'] } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: versions.map((name, index) => ({ name, served: true, storage: index === 0, schema })),
    },
  };
}

const CONTAINER = { name: 'main', image: 'registry.example/app' };

/** A Job that is a hook. */
export const hookJob = (name: string, hook: string, pod = {}, annotations = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, annotations: { 'helm.sh/hook': hook, ...annotations } },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [CONTAINER], ...pod } } },
});

/** A chart that renders the objects in its value "objects". */
export const ECHO = {
  'values.yaml': 'objects: []',
  'templates/objects.yaml': '{{- range .Values.objects }}\n---\n{{ toJson . }}\n{{- end }}',
};

/** A chart as people write them. */
export const WEB = {
  'values.yaml': `# -- How many pods run.
replicas: 1
image:
  # The tag of the image.
  tag: "1"
podAnnotations: {}
resources: {}
service: { type: ClusterIP }
persistence: { enabled: false }
`,
  'templates/deployment.yaml': `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: { helm.sh/chart: "web-{{ .Chart.Version }}" }
spec:
  replicas: {{ .Values.replicas }}
  selector: { matchLabels: { app: {{ .Release.Name }} } }
  template:
    metadata:
      labels: { app: {{ .Release.Name }} }
      annotations: {{ merge (dict "checksum/values" (toJson .Values.image | sha256sum)) .Values.podAnnotations | toJson }}
    spec:
      containers:
        - { name: main, image: "registry.example/web:{{ .Values.image.tag }}", resources: {{ toJson .Values.resources }} }
`,
  'templates/service.yaml': `apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-web
  namespace: {{ .Release.Namespace }}
  labels: { helm.sh/chart: "web-{{ .Chart.Version }}" }
spec: { type: {{ .Values.service.type }}, selector: { app: {{ .Release.Name }} }, ports: [{ port: 8080, targetPort: metrics }] }
`,
  'templates/claim.yaml': `{{- if .Values.persistence.enabled }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
{{- end }}
`,
};
