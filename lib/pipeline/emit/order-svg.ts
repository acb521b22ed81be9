import { graphlib, layout, type GraphEdge } from '@dagrejs/dagre';
import type { OrderStep } from '../../model/cluster/result';
import { xmlText } from '../../model/text/markup';
import { drawnEdges } from './order-page';

const [CHARACTER, LINE] = [7, 15];
const STYLE =
  'text{font:11px monospace;text-anchor:middle;fill:#444}.unit text{font-weight:bold;fill:#000}.unit rect{fill:#e8f0fe;stroke:#345}polyline{fill:none;stroke:#889}';

const wrap = (text: string): string[] => text.match(/\S.{0,27}(?=\s|$)|\S+/g) ?? [];

function textAround(x: number, y: number, lines: readonly string[]): string {
  return lines
    .map((line, index) => `<text x="${x}" y="${y + (index - lines.length / 2 + 0.75) * LINE}">${xmlText(line)}</text>`)
    .join('');
}

export function svgOf(units: readonly OrderStep[]): string {
  const graph = new graphlib.Graph().setGraph({ rankdir: 'LR', marginx: 10, marginy: 10, nodesep: 20, ranksep: 30 });
  for (const { name } of units) graph.setNode(name, { width: name.length * CHARACTER + 20, height: 2 * LINE });
  const edges = drawnEdges(units).map(({ unit, reason, ...edge }) => ({ ...edge, from: unit, lines: wrap(reason) }));
  for (const { from, to, lines } of edges) {
    graph.setEdge(from, to, {
      width: Math.max(...lines.map(({ length }) => length)) * CHARACTER,
      height: lines.length * LINE,
      labelpos: 'r',
      labeloffset: 4,
    });
  }
  layout(graph);
  const arrows = edges.map(({ from, to, lines, isCautious }) => {
    const { points, x, y } = graph.edge(from, to) as GraphEdge & { x: number; y: number };
    return `<g><polyline points="${points.map((point) => `${Math.round(point.x)},${Math.round(point.y)}`).join(' ')}" marker-end="url(#head)"${isCautious ? ' stroke-dasharray="3"' : ''}/>${textAround(x, y, lines)}</g>`;
  });
  const boxes = units.map(({ name }) => {
    const { x, y, width, height } = graph.node(name);
    return `<g class="unit"><rect x="${x - width / 2}" y="${y - height / 2}" width="${width}" height="${height}" rx="5"/>${textAround(x, y, [name])}</g>`;
  });
  const { width = 0, height = 0 } = graph.graph();
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    `<style>${STYLE}</style><rect width="100%" height="100%" fill="#fff"/>`,
    '<marker id="head" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto"><path d="M0 0L8 4L0 8z" fill="#889"/></marker>',
    ...arrows,
    ...boxes,
    '</svg>\n',
  ].join('\n');
}
