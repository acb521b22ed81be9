import type { SecretValue } from '../../constructs/core/secret-value';
import {
  chartSecretName,
  gitSecretName,
  imageSecretName,
  isOci,
  releasesOf,
  reposOf,
} from '../../model/cluster/queries';
import type { PlacedCluster } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import type { Origin } from '../../model/findings/finding';
import { knownHostsEntry, privateKeyEntry, type RepoPlan } from '../../model/git/repo';
import {
  lineEntry,
  loginEntries,
  textEntry,
  type BootstrapSecretPlan,
  type SecretEntry,
} from '../../model/secrets/secret';
import { chartUrl } from './applications';
import { KNOWN_HOSTS_SECRET } from './values';

type Data = Record<string, SecretEntry>;
type Place = Pick<BootstrapSecretPlan, 'namespace' | 'origin'>;

const BCRYPT = {
  pattern: '^\\$2[aby]\\$[0-9]{2}\\$[./A-Za-z0-9]{53}$',
  message:
    'adminPasswordHash is not a bcrypt hash. Make one with "argocd account bcrypt", and put it in single quotes so that the shell keeps its dollar signs.',
};

function gitLogin(repo: RepoPlan): Data {
  const { credentials } = repo;
  if (credentials?.type !== 'basic') return { sshPrivateKey: privateKeyEntry(repo) };
  return { username: textEntry(credentials.username), password: lineEntry(credentials.password) };
}

/** One Secret for each Git or chart repository that has a login. */
export function repositorySecrets(cluster: PlacedCluster, place: Place): BootstrapSecretPlan[] {
  const secret = (name: string, data: Data): BootstrapSecretPlan => ({
    ...place,
    name,
    labels: { 'argocd.argoproj.io/secret-type': 'repository' },
    data,
  });
  const withLogin = reposOf(cluster).filter(({ credentials }) => credentials);
  const git = withLogin.map((repo) =>
    secret(gitSecretName(repo, cluster), { type: textEntry('git'), url: textEntry(repo.url), ...gitLogin(repo) }),
  );
  const charts = uniqueBy(releasesOf(cluster), ({ chart }) => chart.repository).flatMap((release) => {
    const { credentials } = release.chart;
    if (!credentials) return [];
    const name = chartSecretName(release.chart);
    return secret(name, {
      type: textEntry('helm'),
      name: textEntry(name),
      url: textEntry(chartUrl(release)),
      enableOCI: textEntry(String(isOci(release.chart))),
      ...loginEntries(credentials),
    });
  });
  const images = cluster.units.flatMap(({ remote }) =>
    remote?.credentials
      ? secret(imageSecretName(remote.url), {
          type: textEntry('oci'),
          url: textEntry(remote.url),
          ...loginEntries(remote.credentials),
        })
      : [],
  );
  const hostKeys = { ...place, name: KNOWN_HOSTS_SECRET, data: { ssh_known_hosts: knownHostsEntry(reposOf(cluster)) } };
  return [...git, ...charts, ...images, ...(cluster.repo.inCluster ? [hostKeys] : [])];
}

/** `argocd-secret`, in which Argo CD also keeps its signing key, its certificate and its accounts' tokens. */
export function settingsSecret(
  place: { namespace: string; origin: Origin },
  adminPasswordHash: SecretValue | undefined,
  others: Readonly<Record<string, SecretValue>>,
): BootstrapSecretPlan {
  const data: Data = Object.fromEntries(
    Object.entries(others).map(([key, value]) => [key, lineEntry(value.reference)]),
  );
  if (adminPasswordHash) data['admin.password'] = { ...adminPasswordHash.reference, form: 'line', mustMatch: BCRYPT };
  return {
    ...place,
    name: 'argocd-secret',
    labels: { 'app.kubernetes.io/name': 'argocd-secret', 'app.kubernetes.io/part-of': 'argocd' },
    data,
    // Argo CD ends the sessions that began before this time, so it must move with the password and only then.
    shared: { changeTimes: { 'admin.password': 'admin.passwordMtime' } },
  };
}
