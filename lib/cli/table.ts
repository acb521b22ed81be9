/** An engine's message may have several lines, and anything in them. */
export function oneLine(text: string): string {
  return text.replace(/\s*\p{Cc}[\s\p{Cc}]*/gu, ' ').trimEnd();
}

export function table(rows: readonly (readonly string[])[]): string[] {
  const widthOf = (column: number): number => rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0);
  const widths = (rows[0] ?? []).map((_, column) => widthOf(column));
  return rows.map((row) => oneLine(row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')));
}
