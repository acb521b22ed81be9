import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import type { UnitSpec } from '../../model/cluster/spec';
import { RECIPIENT_ANNOTATION, TENANT_CORE_KINDS, type TenantPlan } from '../../model/cluster/tenant';
import { type Finding, refuse } from '../../model/findings/finding';
import { textAt } from '../../model/kubernetes/manifest';
import { CERT_MANAGER_API, GATEWAY_API, RBAC_API, Ref, refOf } from '../../model/kubernetes/ref';
import type { BootstrapSecretPlan } from '../../model/secrets/secret';
import { ageKeySecret, planAgeKey } from '../core/age-key';
import type { Engine } from '../core/engine';
import { enclosingCluster } from '../core/lookup';
import { requirePath } from '../core/manifest-files';
import { CallSite } from '../core/origin';
import { checkProps, refuseProps } from '../core/props';
import { namesNoLogin } from '../core/remote-source';
import { Unit, unitOptions } from '../core/unit';
import { SopsSecret } from '../secrets/sops-secret';
import { TENANT_PROPS, type TenantProps } from './options';

/** Monitors are left out, because one can have Prometheus send its own token to any address. */
const USUAL_GROUPS = ['apps', 'autoscaling', 'batch', CERT_MANAGER_API, GATEWAY_API, 'networking.k8s.io', 'policy'];
const FORBIDDEN = {
  'isindir.github.com':
    "That operator decrypts with the cluster's own key. Let the team use External Secrets or Sealed Secrets.",
};
/** Without `bind`, `escalate` and `impersonate`. */
const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];
/** A privileged pod could take over its node. */
const POD_SECURITY = { 'pod-security.kubernetes.io/enforce': 'baseline' };

function engineFor(
  scope: Construct,
  props: TenantProps,
  origin: CallSite,
): Engine & Required<Pick<Engine, '_tenancy'>> {
  const { _engine: engine } = enclosingCluster(scope, origin);
  if (!engine) refuseProps(origin, "A Tenant needs the cluster's engine.", 'Declare the engine first.');
  const { title = 'This engine' } = engine._driver;
  const unsupported = (message: string, fix: string): never => refuse('unsupported', { origin }, message, fix);
  const { maxNamespaces = Infinity } =
    engine._tenancy ?? unsupported(`${title} cannot limit a tenant.`, 'Use a Unit with a "source".');
  if ((props.namespaces?.length ?? 1) > maxNamespaces)
    unsupported(
      `${title} can limit a tenant to one namespace only.`,
      'Declare a Tenant for each namespace, with a "path" of its own.',
    );
  if (props.ageKey && !engine.decryptsSops)
    unsupported(
      `${title} cannot decrypt with a tenant's own key.`,
      'Let the team use External Secrets or Sealed Secrets, by adding their group to "apiGroups".',
    );
  return engine as ReturnType<typeof engineFor>;
}

/** A team with a repository of its own, which the engine applies in the team's namespaces and nowhere else. */
export class Tenant extends Unit {
  readonly namespaces: readonly string[];
  private readonly plan: TenantPlan;
  private readonly secrets: BootstrapSecretPlan[] = [];
  /** The Secret with its keys, if that has a login to the repository. */
  private login?: SopsSecret;

  constructor(scope: Construct, id: string, props: TenantProps) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, TENANT_PROPS, props);
    const engine = engineFor(scope, props, origin);
    const { repo, path, branch, tag, semver, commit, namespaces = [id], apiGroups = [], namespaceAnnotations } = props;
    super(scope, id, {
      ...unitOptions(props),
      namespace: namespaces[0],
      namespaceLabels: { ...POD_SECURITY, ...props.namespaceLabels },
      namespaceAnnotations,
      source: { repo, path, branch, tag, semver, commit },
      // The platform never waits for a tenant.
      provides: [],
    });
    this.namespaces = [...new Set(namespaces)];
    const shared = [engine.namespace, 'kube-system'].find((name) => name && namespaces.includes(name));
    if (shared)
      refuseProps(
        origin,
        `In "${shared}", a tenant could take the rights of the whole cluster.`,
        'Give it a namespace of its own.',
      );
    const forbidden: Record<string, string> = { ...engine._tenancy.forbidden, ...FORBIDDEN };
    for (const group of apiGroups.filter((one) => Object.hasOwn(forbidden, one)))
      refuse(
        'unsupported',
        { origin },
        `With "${group}", a tenant could take the rights of the whole cluster.`,
        forbidden[group] ?? '',
      );
    const loginNamespace = (tenant: TenantPlan): string | undefined =>
      engine._loginNamespace?.({ name: id, namespace: this.namespace, tenant });
    const plan = {
      forbidden,
      mustNameNamespace: engine._tenancy.needsNamespaces === true && this.namespaces.length > 1,
      readsLogin: false,
      namespaces: this.namespaces,
      apiGroups: [...new Set([...USUAL_GROUPS, ...(engine._tenancy.apiGroups ?? []), ...apiGroups])],
      role: `keelson-tenant-${id}`,
    };
    const inFile =
      props.keys === undefined
        ? undefined
        : this.addKeys(props.keys, repo.url, loginNamespace(plan) ?? engine.namespace ?? '', engine);
    this.plan = {
      ...plan,
      readsLogin: this.namespaces.includes(loginNamespace(plan) ?? ''),
      ageKey: props.ageKey ? this.addAgeKey(props.ageKey, engine) : inFile,
    };
    this.addNeeds(...this.namespaces.map(Ref.namespace), ...this.addLimits(props, engine._tenancy.usesRole));
  }

  private addKeys(file: string, url: string, namespace: string, engine: Engine): TenantPlan['ageKey'] {
    const command = `keelson secrets add-tenant ${this.name}${/^https?:/.test(url) ? '' : ` --repo ${url}`}`;
    const fix = `Run "${command}". It writes secrets/CLUSTER/tenant-${this.name}.enc.yaml for each cluster that lacks it.`;
    requirePath(file, 'file', this._origin, fix);
    const secret = new SopsSecret(new Unit(this, `${this.name}-keys`, { namespace }), 'keys', { file });
    const has = (key: string): boolean => textAt(secret._document, 'stringData', key) !== undefined;
    if (Object.keys(engine._driver.loginFormat?.ssh ?? {}).some(has)) this.login = secret;
    this.addNeeds(Ref.secret(namespace, secret.name));
    const recipient = textAt(secret._document, 'metadata', 'annotations', RECIPIENT_ANNOTATION);
    return engine.decryptsSops && recipient !== undefined ? { secretName: secret.name, recipient } : undefined;
  }

  private addAgeKey(given: NonNullable<TenantProps['ageKey']>, { namespace = '' }: Engine): TenantPlan['ageKey'] {
    const key = planAgeKey(given, this._origin, `keelson-age-${this.name}`);
    if (key.recipient === this.cluster._ageKeyPlan?.recipient)
      refuseProps(
        this._origin,
        "With the cluster's own key, a tenant could open all of the cluster's secrets.",
        'Make a key for it with "keelson secrets add-tenant".',
      );
    this.secrets.push(...ageKeySecret(key, namespace, this._origin));
    return { secretName: key.secret.name, recipient: key.recipient };
  }

  /** They are in a unit of the platform's, which the tenant waits for. */
  private addLimits({ quota }: TenantProps, usesRole: boolean): Ref[] {
    const rules = [
      { apiGroups: [''], resources: Object.keys(TENANT_CORE_KINDS), verbs: VERBS },
      { apiGroups: this.plan.apiGroups, resources: ['*'], verbs: VERBS },
    ];
    const hard = Object.fromEntries(Object.entries(quota ?? {}).map(([name, amount]) => [name, String(amount)]));
    const objects = [
      ...(usesRole
        ? [{ apiVersion: `${RBAC_API}/v1`, kind: 'ClusterRole', metadata: { name: this.plan.role }, rules }]
        : []),
      ...(quota ? this.namespaces : []).map((namespace) => ({
        apiVersion: 'v1',
        kind: 'ResourceQuota',
        metadata: { name: this.name, namespace },
        spec: { hard },
      })),
    ];
    if (objects.length === 0) return [];
    const unit = new Unit(this, `${this.name}-limits`);
    // Rights that have left the code must not stay.
    unit._cascades = true;
    for (const [index, object] of objects.entries()) new ApiObject(unit, `${object.kind}-${index}`, object);
    return objects.map(refOf);
  }

  /** @internal */
  override _describe(): { plan: UnitSpec; findings: Finding[] } {
    const { plan, findings } = super._describe();
    const [{ login, secrets }, { remote }] = [this, plan];
    const loginSecret = login && { name: login.name, namespace: login.namespace };
    const repo =
      loginSecret && remote?.repo?.protocol === 'ssh' && namesNoLogin(remote.repo)
        ? { ...remote.repo, credentials: undefined, loginSecret }
        : remote?.repo;
    return { plan: { ...plan, remote: remote && { ...remote, repo }, tenant: this.plan, secrets }, findings };
  }
}
