# Valid objects of built-in kinds, with many options in use.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: { app: web, example.com/tier: front }
  annotations: { example.com/note: any text }
  finalizers: [example.com/keep]
spec:
  replicas: 2
  minReadySeconds: 5
  progressDeadlineSeconds: 120
  revisionHistoryLimit: 3
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 } }
  selector: { matchLabels: { app: web }, matchExpressions: [{ key: tier, operator: In, values: [front] }] }
  template:
    metadata: { labels: { app: web, tier: front }, annotations: { checksum: abc } }
    spec:
      serviceAccountName: web
      priorityClassName: high
      restartPolicy: Always
      terminationGracePeriodSeconds: 20
      imagePullSecrets: [{ name: pull }]
      securityContext:
        {
          runAsUser: 1000,
          fsGroup: 1000,
          fsGroupChangePolicy: OnRootMismatch,
          supplementalGroups: [44],
          seccompProfile: { type: RuntimeDefault },
          sysctls: [{ name: net.core.somaxconn, value: '1024' }],
        }
      initContainers:
        - { name: migrate, image: 'web:1', command: [migrate], volumeMounts: [{ name: scratch, mountPath: /tmp }] }
        - { name: proxy, image: 'proxy:1', restartPolicy: Always, startupProbe: { grpc: { port: 9000 } } }
      containers:
        - name: web
          image: web:1
          imagePullPolicy: IfNotPresent
          args: [--verbose]
          ports: [{ name: http, containerPort: 8080, protocol: TCP }, { name: metrics, containerPort: 9090 }]
          env:
            - { name: MODE, value: fast }
            - { name: POD, valueFrom: { fieldRef: { apiVersion: v1, fieldPath: metadata.name } } }
            - { name: CPUS, valueFrom: { resourceFieldRef: { resource: limits.cpu } } }
            - { name: TOKEN, valueFrom: { secretKeyRef: { name: web, key: token, optional: true } } }
            - { name: COLOUR, valueFrom: { configMapKeyRef: { name: web, key: colour } } }
          envFrom: [{ configMapRef: { name: web }, prefix: APP_ }, { secretRef: { name: web } }]
          resources: { requests: { cpu: 100m, memory: 64Mi }, limits: { cpu: 1, memory: 1Gi, example.com/gpu: 1 } }
          livenessProbe:
            {
              httpGet: { path: /health, port: http, scheme: HTTP, httpHeaders: [{ name: X-Probe, value: live }] },
              periodSeconds: 10,
              successThreshold: 1,
            }
          readinessProbe: { tcpSocket: { port: 8080 }, initialDelaySeconds: 3, failureThreshold: 2 }
          lifecycle: { postStart: { exec: { command: [warm] } }, preStop: { sleep: { seconds: 5 } } }
          securityContext:
            {
              allowPrivilegeEscalation: false,
              readOnlyRootFilesystem: true,
              runAsGroup: 1000,
              capabilities: { drop: [ALL] },
            }
          volumeMounts:
            [{ name: config, mountPath: /etc/web, subPath: web.conf, readOnly: true }, { name: data, mountPath: /data }]
      volumes:
        - { name: config, configMap: { name: web, defaultMode: 420, items: [{ key: web.conf, path: web.conf }] } }
        - { name: data, persistentVolumeClaim: { claimName: data } }
        - { name: scratch, emptyDir: { medium: Memory, sizeLimit: 64Mi } }
        - { name: tls, secret: { secretName: tls } }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent }
spec:
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 10% } }
  selector: { matchLabels: { app: agent } }
  template:
    metadata: { labels: { app: agent } }
    spec:
      hostNetwork: true
      dnsPolicy: None
      dnsConfig: { nameservers: [192.0.2.53], searches: [lab.example], options: [{ name: ndots, value: '2' }] }
      hostAliases: [{ ip: 192.0.2.1, hostnames: [router.example] }]
      nodeSelector: { kubernetes.io/os: linux }
      tolerations:
        [{ operator: Exists }, { key: edge, operator: Equal, value: 'yes', effect: NoExecute, tolerationSeconds: 30 }]
      containers:
        - name: agent
          image: agent:1
          securityContext: { privileged: true }
          ports: [{ containerPort: 9100, hostPort: 9100 }]
          volumeMounts: [{ name: logs, mountPath: /logs, mountPropagation: HostToContainer }]
      volumes:
        - { name: logs, hostPath: { path: /var/log, type: Directory } }
        - { name: share, nfs: { server: nas.example, path: /export } }
        - name: identity
          projected:
            sources:
              - serviceAccountToken: { path: token, expirationSeconds: 3600 }
              - configMap: { name: roots }
              - downwardAPI: { items: [{ path: labels, fieldRef: { fieldPath: metadata.labels } }] }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  serviceName: db
  replicas: 3
  podManagementPolicy: Parallel
  updateStrategy: { type: RollingUpdate, rollingUpdate: { partition: 1 } }
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Retain, whenScaled: Delete }
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            { nodeSelectorTerms: [{ matchExpressions: [{ key: disk, operator: In, values: [ssd] }] }] }
          preferredDuringSchedulingIgnoredDuringExecution:
            [{ weight: 10, preference: { matchExpressions: [{ key: fast, operator: Exists }] } }]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            [
              {
                weight: 50,
                podAffinityTerm: { topologyKey: kubernetes.io/hostname, labelSelector: { matchLabels: { app: db } } },
              },
            ]
      topologySpreadConstraints:
        [
          {
            maxSkew: 1,
            topologyKey: zone,
            whenUnsatisfiable: DoNotSchedule,
            labelSelector: { matchLabels: { app: db } },
          },
        ]
      containers:
        - {
            name: db,
            image: 'db:1',
            ports: [{ name: sql, containerPort: 5432 }],
            resources: { requests: { memory: 1Gi } },
            volumeMounts: [{ name: data, mountPath: /data }],
          }
      volumes: [{ name: config, configMap: { name: db } }]
  volumeClaimTemplates:
    - {
        metadata: { name: data, labels: { app: db } },
        spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } },
      }
---
apiVersion: batch/v1
kind: Job
metadata: { name: import }
spec:
  completions: 4
  parallelism: 2
  completionMode: Indexed
  backoffLimit: 2
  ttlSecondsAfterFinished: 60
  podFailurePolicy: { rules: [{ action: FailJob, onExitCodes: { operator: In, values: [3] } }] }
  template:
    { spec: { restartPolicy: Never, activeDeadlineSeconds: 300, containers: [{ name: import, image: 'import:1' }] } }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: backup }
spec:
  schedule: '*/15 2-4 * jan,jul MON-FRI'
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  jobTemplate:
    metadata: { labels: { app: backup } }
    spec: { template: { spec: { restartPolicy: OnFailure, containers: [{ name: backup, image: 'backup:1' }] } } }
---
apiVersion: v1
kind: Pod
metadata: { name: shell }
spec:
  hostname: shell
  subdomain: tools
  containers: [{ name: shell, image: 'shell:1', volumeMounts: [{ name: work, mountPath: /work }] }]
  volumes:
    - {
        name: work,
        ephemeral:
          {
            volumeClaimTemplate: { spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } },
          },
      }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  loadBalancerClass: example.com/lb
  loadBalancerSourceRanges: [192.0.2.0/24]
  sessionAffinity: ClientIP
  sessionAffinityConfig: { clientIP: { timeoutSeconds: 600 } }
  selector: { app: web }
  ports:
    [
      { name: http, port: 80, targetPort: http, nodePort: 30080, appProtocol: http },
      { name: dns, port: 53, protocol: UDP, targetPort: 5353 },
    ]
---
apiVersion: v1
kind: Service
metadata: { name: db }
spec:
  {
    clusterIP: None,
    ipFamilyPolicy: SingleStack,
    internalTrafficPolicy: Cluster,
    selector: { app: db },
    ports: [{ port: 5432 }],
  }
---
apiVersion: v1
kind: Service
metadata: { name: mail }
spec: { type: ExternalName, externalName: mail.example.com }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: nas, labels: { kubernetes.io/service-name: nas } }
addressType: IPv4
ports: [{ name: http, port: 80, protocol: TCP }]
endpoints: [{ addresses: [192.0.2.9], hostname: nas, conditions: { ready: true } }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: web }
spec:
  ingressClassName: public
  defaultBackend: { service: { name: fallback, port: { name: http } } }
  tls: [{ hosts: ['*.example.com'], secretName: tls }]
  rules:
    [
      {
        host: web.example.com,
        http: { paths: [{ path: /shop, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }] },
      },
    ]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: public }
spec: { controller: example.com/ingress }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: web }
spec:
  podSelector: { matchLabels: { app: web } }
  policyTypes: [Ingress, Egress]
  ingress: [{ from: [{ namespaceSelector: { matchLabels: { team: edge } } }], ports: [{ port: http }] }]
  egress:
    [
      {
        to: [{ ipBlock: { cidr: 10.0.0.0/8, except: [10.1.0.0/16] } }],
        ports: [{ protocol: TCP, port: 5000, endPort: 5010 }],
      },
    ]
---
apiVersion: v1
kind: Namespace
metadata: { name: shop, labels: { team: shop } }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: web }
immutable: true
data: { web.conf: listen 80, colour: green }
binaryData: { icon: AAEC }
---
apiVersion: v1
kind: Secret
metadata: { name: tls }
type: kubernetes.io/tls
data: { tls.crt: Y2VydA== }
stringData: { tls.key: key }
---
apiVersion: v1
kind: Secret
metadata: { name: pull }
type: kubernetes.io/dockerconfigjson
stringData: { .dockerconfigjson: '{"auths":{}}' }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: web }
automountServiceAccountToken: false
imagePullSecrets: [{ name: pull }]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec:
  {
    accessModes: [ReadWriteMany],
    storageClassName: nas,
    volumeMode: Filesystem,
    resources: { requests: { storage: 5Gi } },
    selector: { matchLabels: { disk: big } },
  }
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: disk }
spec:
  capacity: { storage: 10Gi }
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  storageClassName: local
  local: { path: /mnt/disk }
  nodeAffinity:
    {
      required:
        { nodeSelectorTerms: [{ matchExpressions: [{ key: kubernetes.io/hostname, operator: In, values: [oak] }] }] },
    }
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: remote }
spec:
  {
    capacity: { storage: 1Ti },
    accessModes: [ReadOnlyMany],
    mountOptions: [hard],
    csi: { driver: nfs.example.com, volumeHandle: share },
  }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: nas }
provisioner: example.com/nfs
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
parameters: { share: /export }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: 'web:reader' }
rules: [{ apiGroups: [''], resources: [configmaps], resourceNames: [web], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: scraper }
rules: [{ nonResourceURLs: [/metrics], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: web }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: 'web:reader' }
subjects: [{ kind: ServiceAccount, name: web }, { kind: Group, name: ops, apiGroup: rbac.authorization.k8s.io }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: scraper }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scraper }
subjects: [{ kind: ServiceAccount, name: web, namespace: shop }]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: web }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 2
  maxReplicas: 5
  metrics:
    - { type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 70 } } }
    - { type: Pods, pods: { metric: { name: requests }, target: { type: AverageValue, averageValue: 1k } } }
  behavior:
    {
      scaleDown:
        { stabilizationWindowSeconds: 120, selectPolicy: Min, policies: [{ type: Pods, value: 1, periodSeconds: 60 }] },
    }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec: { minAvailable: 50%, unhealthyPodEvictionPolicy: AlwaysAllow, selector: { matchLabels: { app: web } } }
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: shop }
spec: { hard: { requests.cpu: '4', pods: 20, count/jobs.batch: 5 } }
---
apiVersion: v1
kind: LimitRange
metadata: { name: shop }
spec:
  {
    limits:
      [{ type: Container, min: { cpu: 10m }, defaultRequest: { cpu: 100m }, default: { cpu: 500m }, max: { cpu: 2 } }],
  }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: high }
value: 1000
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: { name: sandbox }
handler: runsc
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: guard }
webhooks:
  - name: guard.example.com
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    admissionReviewVersions: [v1]
    clientConfig: { service: { name: guard, namespace: shop, path: /check, port: 443 } }
    rules: [{ apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments], scope: Namespaced }]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: notes.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { plural: notes, singular: note, kind: Note, shortNames: [nt] }
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns: [{ name: Text, type: string, jsonPath: .text }]
      schema: { openAPIV3Schema: { type: object, properties: { text: { type: string } } } }
