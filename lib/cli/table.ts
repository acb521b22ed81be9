import { oneLine } from '../model/text/markup';

export function table(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (column: number): number => rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0);
  const widths = (rows[0] ?? []).map((_, column) => widthOf(column));
  return rows.map((row) => oneLine(row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')));
}
