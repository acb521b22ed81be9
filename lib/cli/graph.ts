import { mermaidOf } from '../pipeline/emit/order-page';
import { svgOf } from '../pipeline/emit/order-svg';
import { loadCluster } from '../workflows/project/app';

export function graph(clusterName: string, { format }: { readonly format: 'mermaid' | 'svg' }): void {
  const { units } = loadCluster(clusterName);
  process.stdout.write(format === 'svg' ? svgOf(units) : mermaidOf(units));
}
