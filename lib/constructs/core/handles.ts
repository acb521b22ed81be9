// How add-ons and engines meet without knowing each other.

import type { Construct } from 'constructs';

/** Hands out addresses to LoadBalancer Services. */
export interface AddressPool {
  /** The annotations that make a Service take `address`, or else any address, from this pool. */
  serviceAnnotations(address?: string): Record<string, string>;
}

/** A Service that a gateway can send HTTP traffic to. */
export interface Backend {
  readonly name: string;
  readonly namespace: string;
  readonly port: number;
  /**
   * People send passwords to it, so exposing it over plain HTTP earns a warning.
   * @default false
   */
  readonly hasLogin?: boolean;
  /**
   * Told the public URL when it is exposed, so that it can get ready for a proxy in front of it.
   * @default none
   */
  readonly onExposed?: (url: string) => void;
}

/** What an Issuer is asked for. */
export interface CertificateRequest {
  /** The Secret to fill, in the namespace of the scope's unit. */
  readonly secretName: string;
  /** Called at synth, when all names are known. */
  readonly dnsNames: () => string[];
  /**
   * A listener on which the issuer may answer challenges.
   * @default none
   */
  readonly gateway?: { readonly name: string; readonly namespace: string; readonly sectionName: string };
}

/** Issues TLS certificates. */
export interface Issuer {
  /** Whether `dnsNames` may hold a name such as `*.example.com`. */
  readonly issuesWildcards: boolean;
  /** Adds to `scope` the objects that ask for a certificate. */
  issue(scope: Construct, request: CertificateRequest): void;
}

/** How to watch an engine's controllers. */
export interface EngineMetrics {
  readonly namespace: string;
  /** A label selector for the pods that serve metrics. */
  readonly podSelector: object;
  /**
   * The container port that serves them.
   * @default none; set `portNumber`
   */
  readonly portName?: string;
  /**
   * For a port that has no name.
   * @default none
   */
  readonly portNumber?: number;
  /**
   * A label selector for those of them that the engine's network policies cover, if it has any.
   * @default none
   */
  readonly isolatedPods?: object;
  /** Graphs, in PromQL, that show whether reconciliation works. */
  readonly panels: readonly {
    readonly title: string;
    readonly query: string;
    readonly legend: string;
    readonly unit?: string;
  }[];
}

/** A Secret that the code declares, such as a SopsSecret or a BootstrapSecret. */
export interface SecretHandle {
  readonly name: string;
  /** Absent if the Secret's unit has none. */
  readonly namespace?: string;
}
