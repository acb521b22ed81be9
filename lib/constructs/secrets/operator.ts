import type { Construct } from 'constructs';
import { CHART_KINDS } from '../../../imports/chart-kinds';
import { CHART_PINS } from '../../model/charts/chart-pins';
import { listAt } from '../../model/kubernetes/manifest';
import { privateImages } from '../core/images';
import { enclosingCluster } from '../core/lookup';
import { CallSite } from '../core/origin';
import { CHART_OPTION_RULES, pinnedRelease, type ChartOptions } from '../core/pinned-release';
import { checkProps, refuseProps, shape } from '../core/props';
import { SharedController } from '../core/shared-controller';
import { Unit, unitOptions } from '../core/unit';

/** The props of `SopsSecretsOperator`. */
export type SopsSecretsOperatorProps = Omit<ChartOptions, 'namespace'>;

const { namespace, ...RULES } = CHART_OPTION_RULES;
const PROPS = shape<SopsSecretsOperatorProps>(RULES);
const NAME = 'sops-secrets-operator';
const KEY_FOLDER = '/etc/age';

export const operators = new SharedController((cluster) => new SopsSecretsOperator(cluster, NAME));

/**
 * Decrypts for an engine that cannot. A SopsSecret brings it along; declare it, after the engine, only to change its
 * options. It runs in the engine's namespace, where the cluster's key is.
 */
export class SopsSecretsOperator extends Unit {
  constructor(scope: Construct, id: string, props: SopsSecretsOperatorProps = {}) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, props);
    const { _engine: engine, _ageKeyPlan: ageKeyPlan } = enclosingCluster(scope, origin);
    if (!engine || !ageKeyPlan) {
      const cause = "The operator needs the cluster's engine and key.";
      refuseProps(origin, cause, 'Set "ageKey", and declare the engine first.');
    }
    operators.makeRoom(scope, id);
    super(scope, id, { ...unitOptions(props), namespace: engine.namespace });
    operators.register(this);

    const images = privateImages(this);
    const { name, key } = ageKeyPlan.secret;
    const pinned = {
      chart: CHART_PINS.sopsOperator,
      provides: CHART_KINDS[NAME],
      values: images && {
        image: { repository: images.image(`quay.io/isindir/${NAME}`) },
        imagePullSecrets: images.pullSecrets,
      },
    };
    // Helm replaces lists, so the user's entries are kept by hand.
    pinnedRelease(this, NAME, pinned, props).addValues({
      secretsAsFiles: [
        ...listAt(props.values, 'secretsAsFiles'),
        { name: 'age', mountPath: KEY_FOLDER, secretName: name },
      ],
      extraEnv: [...listAt(props.values, 'extraEnv'), { name: 'SOPS_AGE_KEY_FILE', value: `${KEY_FOLDER}/${key}` }],
    });
  }
}
