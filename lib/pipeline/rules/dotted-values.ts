import { installedAs, releasesOf } from '../../model/cluster/queries';
import type { AnyCluster } from '../../model/cluster/stages';
import { type Finding, warning, withCause } from '../../model/findings/finding';
import { quoted } from '../../model/secrets/secret-data';
import { aboutValue } from '../charts/objects';

const PATH = /^[a-z][-\w]*(\.[a-z][-\w]*)+$/i;
/** Some charts take a configuration file under its name. */
const FILE_NAME = /\.(ini|ya?ml|json|conf|cfg|toml|properties|xml|env|txt|pem|crt|key|sh|js|py|tpl|alloy|hcl)$/;

/** Helm splits a name at its dots in `--set`, but not in values. A chart that was read has all its keys checked instead. */
export function checkDottedValues(cluster: AnyCluster): Finding[] {
  const unread = cluster.isOpenWorld ? releasesOf(cluster).filter(({ render, local }) => !render && !local) : [];
  return unread.flatMap((release) => {
    const keys = Object.entries(installedAs(release).values).flatMap(([key, value]) =>
      PATH.test(key) && !FILE_NAME.test(key) && !(typeof value === 'string' && value.includes('\n')) ? key : [],
    );
    if (keys[0] === undefined) return [];
    const message = `Helm release "${release.name}" has ${quoted(keys)} in its values. Helm does not split a key at its dots, so the chart is unlikely to read that.`;
    const fix = 'Write each part of the key on a level of its own.';
    return withCause(warning('unknown-value', aboutValue(release, [keys[0]]), message, fix), keys[0]);
  });
}
