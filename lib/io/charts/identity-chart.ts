// The chart that looks at a cluster before a deploy changes it. workflows/doctor/ makes the same checks for doctor.

import { howToAllow, IMAGE_NAME, IMAGE_VERSION, MANAGED_BY } from '../../model/cluster/takeover';

/** Adopted, a root remembers what it applied before, and prunes all of it. */
const OWNER = `{{- $known := lookup "v1" "ConfigMap" .Release.Namespace .Values.record | dig "data" "identity" "" }}
{{- if and $known (ne $known .Values.identity) }}{{ fail (join $known .Values.refusal) }}{{ end }}
{{- $wasOurs := not (empty $known) }}
{{- with $root := .Values.root }}
{{- if $.Capabilities.APIVersions.Has (printf "%s/%s" .apiVersion .kind) }}
{{- with $live := lookup .apiVersion .kind .namespace .name }}
{{- $ours := eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $live) $root.release }}
{{- range $key, $value := $root.labels }}
{{- $ours = or $ours (eq (dig "metadata" "labels" $key "" $live) $value) }}
{{- end }}
{{- if not $ours }}
{{- fail (printf "The %s %s/%s exists, and Keelson did not create it. Replacing it would delete what it has applied, and so can deleting it. Follow docs/takeover.md in Keelson's manual, then deploy again." $root.kind $root.namespace $root.name) }}
{{- end }}
{{- $wasOurs = true }}
{{- end }}
{{- end }}
{{- end }}`;

const LOST_STATE = `{{- $found := list }}
{{- range $first.secrets }}
{{- if eq (lookup "v1" "Secret" .namespace .name | dig "metadata" "labels" "${MANAGED_BY.key}" "") "${MANAGED_BY.value}" }}
{{- $found = append $found (printf "%s/%s" .namespace .name) }}
{{- end }}
{{- end }}
{{- if and $found (not (has "lost-state" $allowed)) }}
{{- $problems = append $problems (printf "This clone has no state for %q, but the cluster has Secrets from an earlier deploy: %s. Get the state from whoever deployed it; if it is in Git, run \\"keelson secrets decrypt\\". If it is lost, ${howToAllow('lost-state')}." $first.cluster (join ", " $found)) }}
{{- end }}`;

/** A cluster that was Keelson's keeps its units through a destroy, so there they prove nothing. */
const OTHER_ROOTS = `{{- $others := list }}
{{- range $type := $first.syncKinds }}
{{- if and (not $wasOurs) ($.Capabilities.APIVersions.Has (printf "%s/%s" .apiVersion .kind)) }}
{{- range (lookup .apiVersion .kind "" "").items }}
{{- $others = append $others (printf "%s %s/%s" $type.kind .metadata.namespace .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- if and $others (not (has "other-roots" $allowed)) }}
{{- $problems = append $problems (printf "Something else manages this cluster: %s%s. It may undo or prune what Keelson installs. Follow docs/takeover.md in Keelson's manual. To run both side by side, ${howToAllow('other-roots')}." (first (chunk 5 $others) | join ", ") (gt (len $others) 5 | ternary " and more" "")) }}
{{- end }}`;

const DOWNGRADE = `{{- $changes := list }}
{{- $fixes := list }}
{{- range $kind := list "Deployment" "StatefulSet" }}
{{- range $workload := (lookup "apps/v1" $kind "" "").items }}
{{- range $container := .spec.template.spec.containers }}
{{- range $planned := $first.images }}
{{- $name := regexReplaceAll ${JSON.stringify(IMAGE_NAME)} (regexFind ${JSON.stringify(IMAGE_NAME)} $container.image) "$1" }}
{{- if and (eq $name .name) (eq (dig "metadata" "labels" .label.key "" $workload) .label.value) }}
{{- $running := regexReplaceAll ${JSON.stringify(IMAGE_VERSION)} (regexFind ${JSON.stringify(IMAGE_VERSION)} $container.image) "$1" }}
{{- $isSafe := false }}
{{- if and $running .version }}{{ $isSafe = semverCompare (print "<=" .version) $running }}{{ end }}
{{- with .unknownChart }}
{{- $chart := dig "metadata" "labels" "helm.sh/chart" "" $workload | trimPrefix (print .name "-") }}
{{- if regexMatch "^[0-9]+[.][0-9]+[.][0-9]+$" $chart }}{{ $isSafe = or $isSafe (semverCompare (print "<=" .version) $chart) }}{{ end }}
{{- end }}
{{- if not $isSafe }}
{{- if and $running .version (not .unknownChart) }}
{{- $changes = append $changes (printf "would downgrade %s from %s to %s" .name $running .version) }}
{{- else }}
{{- $changes = append $changes (printf "may downgrade %s: Keelson cannot compare the versions" $container.image) }}
{{- end }}
{{- $fixes = append $fixes .fix }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- if and $changes (not (has "downgrade" $allowed)) }}
{{- $problems = append $problems (printf "An engine runs here already. This deploy %s. %s To deploy anyway, ${howToAllow('downgrade')}." (uniq $changes | join ", and ") (uniq $fixes | join " ")) }}
{{- end }}`;

/** Only the first deploy of a state has the value "first". The record outlives a destroy, as the engine's objects do. */
export const IDENTITY = `${OWNER}
{{- if .Values.first }}
{{- $first := b64dec .Values.first | fromJson }}
{{- $allowed := b64dec .Values.allowed | fromJsonArray }}
{{- $problems := list }}
${LOST_STATE}
${OTHER_ROOTS}
${DOWNGRADE}
{{- if $problems }}{{ fail (join "\\n\\n" $problems) }}{{ end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.record }}
  annotations: { helm.sh/resource-policy: keep }
data:
  identity: {{ toJson .Values.identity }}
`;
