// Rules for the metadata of an object itself, which do not hold for that of a template inside it.
import { show } from '../wording';
import { dnsLabel, dnsName, pathSegment, qualifiedName, text, type TextConstraint } from './constraints';
import { needs, type Fields, type Rule, type Shape } from './rule';

interface Identified {
  readonly metadata?: Shape<{
    name: string;
    generateName: string;
    finalizers: string[];
    ownerReferences: Fields[];
  }> | null;
}

const upTo = (length: number): TextConstraint =>
  text(dnsName.expects.replace('253', String(length)), (name) => name.length <= length && dnsName.accepts(name));

const NAMES: Readonly<Record<string, TextConstraint>> = {
  CronJob: upTo(52),
  Namespace: dnsLabel,
  // A feature gate lets it start with a digit.
  Service: dnsLabel,
  StatefulSet: dnsLabel,
};

/** The name of these kinds only has to fit into a URL, or follows rules that are not modelled. */
const FREELY_NAMED = [
  ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding', 'PodDisruptionBudget', 'APIService', 'Event'],
  ...['CertificateSigningRequest', 'ClusterTrustBundle', 'IPAddress', 'LeaseCandidate', 'StorageVersion', 'CSIDriver'],
];

const owners: Rule = ({ metadata }: Identified, fail) => {
  metadata?.ownerReferences?.forEach((owner, index) => {
    for (const field of ['apiVersion', 'kind', 'name', 'uid'])
      if (!owner[field]) needs(fail, ['metadata', 'ownerReferences', index, field], 'for an owner');
  });
};

const finalizers: Rule = ({ metadata }: Identified, fail) => {
  metadata?.finalizers?.forEach((name, index) => {
    if (!qualifiedName.accepts(name))
      fail(['metadata', 'finalizers', index], `cannot be ${show(name)}`, `Use ${qualifiedName.expects}.`);
  });
};

function rulesWith({ accepts, expects }: TextConstraint): readonly Rule[] {
  const named: Rule = ({ metadata }: Identified, fail) => {
    const name = metadata?.name;
    if (name && !accepts(name)) fail(['metadata', 'name'], `cannot be ${show(name)}`, `Use ${expects}.`);
    else if (!name && !metadata?.generateName) needs(fail, ['metadata', 'name'], 'unless generateName is set');
  };
  return [named, owners, finalizers];
}

const USUAL = rulesWith(dnsName);
const BY_KIND = new Map([
  ...Object.entries(NAMES).map(([kind, name]) => [kind, rulesWith(name)] as const),
  ...FREELY_NAMED.map((kind) => [kind, rulesWith(pathSegment)] as const),
]);

/** For a built-in kind, or without one for any custom kind. */
export function identityRules(builtinKind = ''): readonly Rule[] {
  return BY_KIND.get(builtinKind) ?? USUAL;
}
