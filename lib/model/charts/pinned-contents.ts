// The guarded objects of built-in charts, as far as they follow from the values alone. They stand in while a chart is not locked.

import type { ChartInput } from '../cluster/spec';
import { at, listAt, textAt, type Manifest } from '../kubernetes/manifest';
import { CHART_PINS } from './chart-pins';
import { valuesText } from './values';

function nfsVolume({ name, values }: ChartInput): Manifest[] {
  const { name: chart } = CHART_PINS.nfs;
  const [base = chart, given] = ['nameOverride', 'fullnameOverride'].map((key) => textAt(values, key));
  const fullName = (given ?? (name.includes(base) ? name : `${name}-${base}`)).slice(0, 63).replace(/-$/, '');
  // The chart prints both into YAML as they are.
  const [server, path] = ['server', 'path'].map((key) => valuesText(`a: ${textAt(values, 'nfs', key) ?? ''}`)?.a);
  const spec = { nfs: { server, path }, persistentVolumeReclaimPolicy: at(values, 'nfs', 'reclaimPolicy') };
  const volume = { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: `pv-${fullName}` }, spec };
  return listAt(values, 'nfs', 'mountOptions').length > 0 ? [volume] : [];
}

export function pinnedContents(input: ChartInput): Manifest[] {
  return input.chart.name === CHART_PINS.nfs.name ? nfsVolume(input) : [];
}
