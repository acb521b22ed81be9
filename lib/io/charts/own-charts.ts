import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MANAGED_BY } from '../../model/cluster/takeover';
import { toDnsLabel } from '../../model/text/names';
import { IDENTITY } from './identity-chart';

/** Applies the documents that it is given. `kubernetes_manifest` could not: it needs each CRD at plan time. */
const OBJECTS = `{{- range .Values.documents }}
---
{{ . }}
{{- end }}
`;

/** Deletes the Secrets that an earlier state created. Helm deletes a hook's namesake, creates it and deletes it again. */
const RECLAIM = `{{- range .Values.secrets | default ("[]" | b64enc) | b64dec | fromJsonArray }}
{{- if eq (lookup "v1" "Secret" .namespace .name | dig "metadata" "labels" "${MANAGED_BY.key}" "") "${MANAGED_BY.value}" }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ toJson .name }}
  namespace: {{ toJson .namespace }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- end }}
`;

/**
 * Copies the keys of one Secret into another. Helm patches, so the keys that a controller added stay, and the values
 * are read in the cluster, so none passes through Helm values or the state.
 *
 * A Secret that was there before gets Helm's keep policy. The release that made it is upgraded next, to values without
 * it, and Helm would delete it whoever owns it by then.
 */
const SHARED_SECRET = `{{- $source := lookup "v1" "Secret" .Release.Namespace .Values.source }}
{{- if not $source }}{{ fail (printf "Secret %s is missing" .Values.source) }}{{ end }}
{{- $data := deepCopy (get $source "data" | default dict) }}
{{- $found := lookup "v1" "Secret" .Release.Namespace .Values.name }}
{{- $live := get $found "data" | default dict }}
{{- $marks := dig "metadata" "annotations" dict $found }}
{{- $adopted := and $found (ne (get $marks "meta.helm.sh/release-name") .Release.Name) }}
{{- range $key, $timeKey := .Values.changeTimes }}
{{- if hasKey $data $key }}
{{- $earlier := eq (get $data $key) (get $live $key) | ternary (get $live $timeKey) "" }}
{{- $_ := set $data $timeKey ($earlier | default (dateInZone "2006-01-02T15:04:05Z" now "UTC" | b64enc)) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ toJson .Values.name }}
  labels: {{ toJson .Values.labels }}
  {{- if or $adopted (eq (get $marks "helm.sh/resource-policy") "keep") }}
  annotations: { helm.sh/resource-policy: keep }
  {{- end }}
data: {{ toJson $data }}
`;

/**
 * Terraform cannot forget a release on destroy, only uninstall it. But Helm, asked to uninstall a release whose newest
 * record says "uninstalled", drops the records and touches nothing else. This chart writes such a record when it is
 * itself uninstalled, which Terraform does first. The clock makes the record newer than any real revision.
 */
const HANDOVER = `{{- $revision := now | unixEpoch | int }}
{{- $chart := dict "metadata" (dict "apiVersion" "v2" "name" .Values.release "version" "0.0.0") }}
{{- $record := dict "name" .Values.release "namespace" .Release.Namespace "version" $revision "chart" $chart "info" (dict "status" "uninstalled") }}
apiVersion: v1
kind: Secret
type: helm.sh/release.v1
metadata:
  name: sh.helm.release.v1.{{ .Values.release }}.v{{ $revision }}
  labels: {{ dict "owner" "helm" "name" .Values.release "status" "uninstalled" "version" (toString $revision) | toJson }}
  annotations:
    helm.sh/hook: pre-delete
stringData:
  release: {{ toJson $record | b64enc }}
`;

/**
 * Applies a file of objects, and keeps its namespaces and CRDs on uninstall. The file comes in base64, which neither
 * Terraform nor Helm reads as a template.
 */
const MANIFEST = `{{- $text := b64dec .Values.manifest }}
{{- if and .Values.sha256 (ne .Values.sha256 (sha256sum $text)) }}
{{- fail (printf "The manifest has the SHA-256 digest %s, not %s" (sha256sum $text) .Values.sha256) }}
{{- end }}
{{- $count := 0 }}
{{- range regexSplit "(?m)^---([ \\\\t\\\\r].*)?$" $text -1 }}
{{- with $object := fromYaml . }}
{{- if not .kind }}{{ fail (printf "The manifest holds a document that is no Kubernetes object. %s" (get . "Error")) }}{{ end }}
{{- if has .kind (list "Namespace" "CustomResourceDefinition") }}
{{- $_ := set .metadata "annotations" (merge (dict "helm.sh/resource-policy" "keep") (.metadata.annotations | default dict)) }}
{{- end }}
{{- $count = add1 $count }}
---
{{ toJson $object }}
{{- end }}
{{- end }}
{{- if not $count }}{{ fail "The manifest is empty" }}{{ end }}
`;

const TEMPLATES = {
  identity: IDENTITY,
  objects: OBJECTS,
  manifest: MANIFEST,
  'shared-secret': SHARED_SECRET,
  handover: HANDOVER,
  reclaim: RECLAIM,
};

export const OWN_CHART_VERSION = '1.0.0';

export type OwnChart = keyof typeof TEMPLATES;

/** Relative to the stack's folder. States record it, so it must never change. */
export function ownChartPath(chart: OwnChart): string {
  return `./keelson-charts/${chart}`;
}

export function writeOwnCharts(stackFolder: string): void {
  for (const [name, template] of Object.entries(TEMPLATES)) {
    const folder = join(stackFolder, ownChartPath(name as OwnChart));
    mkdirSync(join(folder, 'templates'), { recursive: true });
    writeFileSync(join(folder, 'Chart.yaml'), `apiVersion: v2\nname: keelson-${name}\nversion: ${OWN_CHART_VERSION}\n`);
    writeFileSync(join(folder, 'templates', 'objects.yaml'), template);
  }
}

const MAX_RELEASE_NAME = 53;
export const ROOT_ROLE = ['root'];

export const ownReleaseName = (role: readonly string[]): string =>
  toDnsLabel(['keelson', ...role].join('-'), MAX_RELEASE_NAME);
