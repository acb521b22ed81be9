# Valid objects of the pinned CRDs and of widget-crd.yaml.
apiVersion: example.com/v1
kind: Widget
metadata: { name: widget }
spec:
  size: 3
  namespace: shop
  ratio: 2
  step: 10
  code: Abc
  comment: fine
  port: 80
  timeout: 2s
  since: '2030-01-31T12:00:00Z'
  range: 10.0.0.0/24
  id: 123e4567-e89b-42d3-a456-426614174000
  blob: AAEC
  address: 192.0.2.1
  link: https://example.com/a
  memory: 512Mi
  pair: a=b=c
  owner: { team: shop }
  shares: [40, 60]
  tags: [a, b]
  parts: [{ name: wheel }, { name: wheel, slot: 2 }]
  limits: { cpu: 1 }
  source: { git: repo, depth: 1 }
  marker: {}
  extra: { any: thing, known: { level: 1 } }
  template: { apiVersion: v1, kind: ConfigMap, metadata: { name: inner, labels: { app: web } }, data: { a: b } }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: web }
spec:
  parentRefs: [{ name: edge, namespace: edge, sectionName: https }]
  hostnames: [web.example.com]
  rules:
    - matches: [{ path: { type: PathPrefix, value: /shop }, method: GET, headers: [{ name: x-beta, value: 'on' }] }]
      filters:
        - {
            type: RequestHeaderModifier,
            requestHeaderModifier: { set: [{ name: x-edge, value: one }], remove: [cookie] },
          }
        - { type: URLRewrite, urlRewrite: { path: { type: ReplacePrefixMatch, replacePrefixMatch: / } } }
      timeouts: { request: 30s, backendRequest: 10s }
      backendRefs: [{ name: web, port: 80, weight: 9 }]
    - filters: [{ type: RequestRedirect, requestRedirect: { scheme: https, statusCode: 301 } }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: edge }
spec:
  gatewayClassName: envoy
  addresses: [{ type: IPAddress, value: 192.0.2.10 }]
  listeners:
    - { name: http, protocol: HTTP, port: 80, allowedRoutes: { namespaces: { from: All } } }
    - {
        name: https,
        protocol: HTTPS,
        port: 443,
        hostname: '*.example.com',
        tls: { mode: Terminate, certificateRefs: [{ name: tls }] },
      }
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: BackendTrafficPolicy
metadata: { name: web }
spec:
  targetRefs: [{ group: gateway.networking.k8s.io, kind: HTTPRoute, name: web }]
  loadBalancer: { type: ConsistentHash, consistentHash: { type: SourceIP } }
  retry: { numRetries: 2, perRetry: { timeout: 1s } }
  connection: { bufferLimit: 32Ki }
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: { name: web }
spec:
  {
    secretName: tls,
    dnsNames: [web.example.com],
    duration: 2160h,
    usages: [server auth],
    privateKey: { algorithm: ECDSA, size: 256 },
    issuerRef: { name: acme, kind: ClusterIssuer },
  }
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: { name: acme }
spec:
  acme:
    {
      server: 'https://acme.example.com',
      privateKeySecretRef: { name: acme },
      solvers: [{ dns01: { cloudflare: { apiTokenSecretRef: { name: dns, key: token } } } }],
    }
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: { name: cache }
spec:
  interval: 10m
  chart: { spec: { chart: cache, version: 1.2.3, sourceRef: { kind: HelmRepository, name: charts } } }
  install: { crds: CreateReplace, remediation: { retries: 3 } }
  valuesFrom: [{ kind: Secret, name: cache, valuesKey: values.yaml }]
  values: { replicas: 2 }
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: { name: shop }
spec:
  {
    interval: 1h,
    path: ./shop,
    prune: true,
    sourceRef: { kind: GitRepository, name: fleet },
    dependsOn: [{ name: edge }],
    postBuild: { substitute: { REGION: north } },
  }
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: { name: fleet }
spec: { interval: 1m, url: 'ssh://git@git.example.com/fleet', ref: { branch: main }, secretRef: { name: git } }
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: { name: shop }
spec:
  project: default
  source: { repoURL: 'https://git.example.com/fleet', path: shop, targetRevision: main }
  destination: { name: in-cluster, namespace: shop }
  syncPolicy: { automated: { prune: true }, syncOptions: [ServerSideApply=true], retry: { limit: 5 } }
---
apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata: { name: lan }
spec: { addresses: [192.0.2.0/28], autoAssign: false }
---
apiVersion: metallb.io/v1beta2
kind: BGPPeer
metadata: { name: router }
spec: { myASN: 64500, peerASN: 64501, peerAddress: 192.0.2.1, peerPort: 179, connectTime: 10s }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  endpoints:
    [
      {
        port: metrics,
        interval: 30s,
        scheme: http,
        relabelings: [{ action: replace, sourceLabels: [pod], targetLabel: instance }],
      },
    ]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: { name: web }
spec: { groups: [{ name: web, rules: [{ alert: Down, expr: up == 0, for: 5m, labels: { severity: page } }] }] }
