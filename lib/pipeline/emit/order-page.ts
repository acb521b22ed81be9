import type { Edge } from '../../model/cluster/engine-view';
import type { OrderStep } from '../../model/cluster/result';
import { reachable } from '../../model/collections';
import { markdownText, mermaidText } from '../../model/text/markup';

/** The edges to draw. One is left out if other edges imply it, and are at least as certain. */
export function drawnEdges(units: readonly OrderStep[]): (Edge & { readonly to: string })[] {
  const edgesByUnit = new Map(units.map(({ name, dependsOn }) => [name, dependsOn]));
  return units.flatMap(({ name, dependsOn }) => {
    const [byAny, byCertain] = [true, false].map((takesCautious) => {
      const next = (unit: string): string[] =>
        (edgesByUnit.get(unit) ?? []).flatMap((edge) => (takesCautious || !edge.isCautious ? edge.unit : []));
      return reachable(next(name).flatMap(next), next);
    });
    return dependsOn
      .filter(({ unit, isCautious }) => !(isCautious ? byAny : byCertain)?.has(unit))
      .map((edge) => ({ ...edge, to: name }));
  });
}

/** Arrows point from what comes first to what waits for it. */
export function mermaidOf(units: readonly OrderStep[]): string {
  // A name such as "end" is a keyword, so a node's id is not the name itself.
  const id = (name: string): string => `u_${name.replaceAll('-', '_')}`;
  const nodes = units.map(({ name }) => `  ${id(name)}["${mermaidText(name)}"]`);
  const arrow = ({ reason, isCautious }: Edge): string => `${isCautious ? '-.->' : '-->'}|"${mermaidText(reason)}"|`;
  const arrows = drawnEdges(units).map((edge) => `  ${id(edge.unit)} ${arrow(edge)} ${id(edge.to)}`);
  return ['flowchart LR', ...nodes, ...arrows, ''].join('\n');
}

const LEGEND =
  'A dotted arrow is a precaution, for content that Keelson cannot read. The table also has the arrows that others imply.';

/** The README of a cluster's folder. */
export function orderPage(cluster: string, units: readonly OrderStep[], marker: string): string {
  const rows = units.map(({ name, wave, dependsOn }) => {
    const reasons = dependsOn.map(({ unit, reason }) => `**${markdownText(unit)}**: ${markdownText(reason)}`);
    return `| ${wave} | ${markdownText(name)} | ${reasons.join('<br>')} |\n`;
  });
  return `<!-- ${marker.trim()} -->\n# ${markdownText(cluster)}: install order\n\n\`\`\`mermaid\n${mermaidOf(units)}\`\`\`\n\n${LEGEND}\n\n| Wave | Unit | Waits for |\n|---|---|---|\n${rows.join('')}`;
}
