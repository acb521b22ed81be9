import type { Edge } from '../../model/cluster/plan';
import { markdownText, mermaidText } from '../../model/text/markup';

export interface OrderStep {
  readonly name: string;
  readonly wave: number;
  readonly dependsOn: readonly Edge[];
}

/** Arrows point from what comes first to what waits for it. */
export function mermaidOf(units: readonly OrderStep[]): string {
  // A name such as "end" is a keyword, so a node's id is not the name itself.
  const id = (name: string): string => `u_${name.replaceAll('-', '_')}`;
  return [
    'flowchart LR',
    ...units.map(({ name }) => `  ${id(name)}["${mermaidText(name)}"]`),
    ...units.flatMap(({ name, dependsOn }) =>
      dependsOn.map(({ unit, reason }) => `  ${id(unit)} -->|"${mermaidText(reason)}"| ${id(name)}`),
    ),
    '',
  ].join('\n');
}

/** The README of a cluster's folder. */
export function orderPage(cluster: string, units: readonly OrderStep[], marker: string): string {
  const rows = units.map(({ name, wave, dependsOn }) => {
    const reasons = dependsOn.map(({ unit, reason }) => `**${markdownText(unit)}**: ${markdownText(reason)}`);
    return `| ${wave} | ${markdownText(name)} | ${reasons.join('<br>')} |\n`;
  });
  return `<!-- ${marker.trim()} -->\n# ${markdownText(cluster)}: install order\n\n\`\`\`mermaid\n${mermaidOf(units)}\`\`\`\n\n| Wave | Unit | Waits for |\n|---|---|---|\n${rows.join('')}`;
}
