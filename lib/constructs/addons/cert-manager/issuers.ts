import { ApiObject, Lazy } from 'cdk8s';
import type { Construct } from 'constructs';
import { isPlainMap, isRecord, textAt, type Values } from '../../../model/kubernetes/manifest';
import { CERT_MANAGER_API, GATEWAY_API, type Ref } from '../../../model/kubernetes/ref';
import type { CertificateRequest, Issuer, SecretHandle } from '../../core/handles';
import { privateImages } from '../../core/images';
import { CallSite } from '../../core/origin';
import { checkProps, refuseProps, rule, type Rule, shape } from '../../core/props';
import { dnsName, matching, optional } from '../../core/rules';
import { nameOfSecret, secretHandle } from '../../core/secret-handle';
import { Unit, UNIT_OPTION_RULES, type UnitFinding, unitOptions, type UnitOptions } from '../../core/unit';
import { certManagerNamespace, certManagerSecret, requireGatewaySupport } from './cert-manager';

const API_VERSION = `${CERT_MANAGER_API}/v1`;

/** Tells an ACME issuer which gateway can answer a certificate's challenges. */
const GATEWAY_LABEL = 'keelson/gateway';

const issuerRef = (name: string): object => ({ group: CERT_MANAGER_API, kind: 'ClusterIssuer', name });

function addClusterIssuer(scope: Construct, name: string, spec: unknown): void {
  new ApiObject(scope, `issuer-${name}`, { apiVersion: API_VERSION, kind: 'ClusterIssuer', metadata: { name }, spec });
}

/** A ClusterIssuer named after its id. It brings cert-manager along. */
abstract class ClusterIssuer extends Unit implements Issuer {
  readonly issuesWildcards: boolean = true;
  /** @internal */
  protected readonly _controllerNamespace: string;

  /** @internal */
  protected constructor(
    scope: Construct,
    id: string,
    schema: Rule,
    props: UnitOptions,
    private readonly issuerName = id,
  ) {
    checkProps(CallSite.of(scope, id), schema, props);
    super(scope, id, unitOptions(props));
    this._controllerNamespace = certManagerNamespace(this.cluster);
  }

  issue(scope: Construct, { secretName, dnsNames, gateway }: CertificateRequest): void {
    const spec = {
      secretName,
      dnsNames: Lazy.any({ produce: dnsNames }) as string[],
      issuerRef: issuerRef(this.issuerName),
    };
    const metadata = { name: secretName, labels: gateway && { [GATEWAY_LABEL]: gateway.name } };
    new ApiObject(scope, `certificate-${secretName}`, { apiVersion: API_VERSION, kind: 'Certificate', metadata, spec });
  }
}

/** The props of `SelfSignedIssuer`. */
export type SelfSignedIssuerProps = UnitOptions;

/** Signs each certificate with its own key. No client trusts such a certificate. */
export class SelfSignedIssuer extends ClusterIssuer {
  constructor(scope: Construct, id: string, props: SelfSignedIssuerProps = {}) {
    super(scope, id, shape<UnitOptions>(UNIT_OPTION_RULES), props);
    addClusterIssuer(this, id, { selfSigned: {} });
  }
}

/** The props of `CaIssuer`. */
export interface CaIssuerProps extends UnitOptions {
  /**
   * A TLS Secret in cert-manager's namespace that holds the CA.
   * @default a CA that cert-manager generates for ten years, in the Secret `<issuerName>-ca`
   */
  readonly secretName?: string;
  /**
   * The Secret itself, in place of `secretName`.
   * @default none
   */
  readonly secret?: SecretHandle;
  /**
   * The name of the ClusterIssuer and of the generated CA. When you change the id, set this to the old one.
   * @default the id
   */
  readonly issuerName?: string;
}

const CA_PROPS = shape<CaIssuerProps>({
  ...UNIT_OPTION_RULES,
  secretName: optional(dnsName),
  secret: optional(secretHandle),
  issuerName: optional(dnsName),
});

/** Signs with a CA of your own. */
export class CaIssuer extends ClusterIssuer {
  constructor(
    scope: Construct,
    id: string,
    private readonly props: CaIssuerProps = {},
  ) {
    super(scope, id, CA_PROPS, props, props.issuerName);
    const { issuerName: name = id } = props;
    const secretName = nameOfSecret(props.secret, props.secretName) ?? `${name}-ca`;
    addClusterIssuer(this, name, { ca: { secretName } });
    if ((props.secret ?? props.secretName) !== undefined) return;
    if (name.length > 64)
      refuseProps(this._origin, 'The name of a generated CA can have at most 64 characters.', 'Shorten "issuerName".');
    addClusterIssuer(this, `${name}-root`, { selfSigned: {} });
    new ApiObject(this, 'ca', {
      apiVersion: API_VERSION,
      kind: 'Certificate',
      metadata: { name: secretName, namespace: this._controllerNamespace },
      spec: {
        isCA: true,
        commonName: name,
        secretName,
        duration: '87600h0m0s',
        // A renewal with a new key would orphan every certificate that the CA has signed.
        privateKey: { algorithm: 'ECDSA', size: 256, rotationPolicy: 'Never' },
        issuerRef: issuerRef(`${name}-root`),
      },
    });
  }

  /** @internal */
  protected override lateNeeds(): Ref[] {
    const secretName = nameOfSecret(this.props.secret, this.props.secretName);
    return secretName === undefined ? [] : [certManagerSecret(this.cluster, secretName)];
  }
}

/** The props of `AcmeIssuer`. */
export interface AcmeIssuerProps extends UnitOptions {
  /** @default none */
  readonly email?: string;
  /** @default Let's Encrypt's production directory */
  readonly server?: string;
  /**
   * cert-manager's `dns01` solver, such as `{ cloudflare: { apiTokenSecretRef: { name, key } } }`. It allows wildcards.
   * @default HTTP-01 through each gateway that uses this issuer, which the ACME server must be able to reach
   */
  readonly dns01?: Values;
}

const DNS_SETTINGS = ['cnameStrategy', 'nameservers'];

const ACME_PROPS = shape<AcmeIssuerProps>({
  ...UNIT_OPTION_RULES,
  email: optional(matching(/^[^@\s]+@[^@\s]+$/, 'It is not an e-mail address.', 'Write it like "ops@example.com".')),
  server: optional(
    matching(/^https:\/\/\S+$/, 'It is not an HTTPS URL.', "Give the URL of the ACME server's directory."),
  ),
  dns01: optional(
    rule(
      (value) =>
        isPlainMap(value) &&
        Object.keys(value).filter((key) => !DNS_SETTINGS.includes(key) && value[key] !== undefined).length === 1,
      'It must name exactly one DNS provider.',
      'Write it like { cloudflare: { apiTokenSecretRef: { name, key } } }.',
    ),
  ),
});

/** The names in every `…SecretRef` of a solver. */
function secretNames(solver: unknown): string[] {
  return Object.entries(isRecord(solver) ? solver : {}).flatMap(([key, value]) =>
    key.endsWith('SecretRef') ? (textAt(value, 'name') ?? []) : secretNames(value),
  );
}

/** Gets certificates from Let's Encrypt, or another ACME server. */
export class AcmeIssuer extends ClusterIssuer {
  /** @internal */
  override readonly issuesWildcards: boolean;
  private readonly solvers: object[];

  constructor(
    scope: Construct,
    id: string,
    private readonly props: AcmeIssuerProps = {},
  ) {
    super(scope, id, ACME_PROPS, props);
    const { email, server = 'https://acme-v02.api.letsencrypt.org/directory', dns01 } = props;
    this.issuesWildcards = dns01 !== undefined;
    this.solvers = dns01 ? [{ dns01 }] : [];
    addClusterIssuer(this, id, {
      acme: { email, server, privateKeySecretRef: { name: `${id}-account` }, solvers: this.solvers },
    });
  }

  /** @internal */
  override issue(scope: Construct, request: CertificateRequest): void {
    super.issue(scope, request);
    if (this.props.dns01 || !request.gateway) return;
    requireGatewaySupport(this.cluster);
    // The solver's pod runs beside the certificate, with an image from cert-manager's registry.
    const imagePullSecrets = privateImages(Unit.of(scope))?.pullSecrets ?? [];
    const podTemplate = imagePullSecrets.length > 0 ? { spec: { imagePullSecrets } } : undefined;
    this.solvers.push({
      selector: { matchLabels: { [GATEWAY_LABEL]: request.gateway.name } },
      http01: {
        gatewayHTTPRoute: { parentRefs: [{ group: GATEWAY_API, kind: 'Gateway', ...request.gateway }], podTemplate },
      },
    });
  }

  /** @internal */
  protected override lateNeeds(): Ref[] {
    return secretNames(this.props.dns01).map((name) => certManagerSecret(this.cluster, name));
  }

  /** @internal */
  protected override review(): UnitFinding[] {
    if (this.solvers.length > 0) return [];
    const message = 'This issuer has no way to prove a name, so its certificates would stay pending.';
    return [
      { severity: 'warning', code: 'no-solver', message, fix: 'Set "dns01", or use it as the issuer of a gateway.' },
    ];
  }
}
