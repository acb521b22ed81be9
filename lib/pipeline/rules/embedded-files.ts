import { objectsOf } from '../../model/cluster/queries';
import type { AnyCluster } from '../../model/cluster/stages';
import { collecting, type Finding, warning, withCause } from '../../model/findings/finding';
import { isKind, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { readGoYaml } from '../../model/text/yaml-go';
import { aboutField } from '../charts/objects';

/** The workload fills these in before it parses the file. */
const TEMPLATED = /\{[{%]|\$\{|<%|: [@%]|ENC\[/;
/** Parsers differ in what they forgive, such as a flow list that is indented too little. */
const REFUSED_BY_ALL = /^(bad indentation|can not read an? \w+ mapping|end of the stream or a document separator)/;

/** The YAML files in ConfigMaps that do not parse. */
export function checkEmbeddedFiles(cluster: AnyCluster): Finding[] {
  return (cluster.isOpenWorld ? objectsOf(cluster) : []).flatMap((object) => {
    const { manifest } = object;
    const keys = isKind(manifest, '', 'ConfigMap') ? Object.keys(manifest.data ?? {}) : [];
    return keys.flatMap((key) => {
      const [text = '', faults] = [textAt(manifest.data, key), [] as Finding[]];
      if (/\.ya?ml$/.test(key) && !TEMPLATED.test(text))
        collecting(faults, () => readGoYaml(text, { path: '', file: key }));
      return faults
        .filter(({ message }) => REFUSED_BY_ALL.test(message))
        .map(({ message: cause, line = 1 }) => {
          const message = `The file ${key} in ${describeObject(manifest)} is not valid YAML at its line ${line}: ${cause}`;
          return withCause(
            warning('invalid-field', aboutField(object, ['data', key]), message, 'Correct it.'),
            `${key} ${line}`,
          );
        });
    });
  });
}
