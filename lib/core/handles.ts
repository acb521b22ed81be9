// How add-ons and engines meet without knowing each other.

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
  /** Told the public URL when it is exposed, so that it can get ready for a proxy in front of it. */
  readonly onExposed?: (url: string) => void;
}
