/**
 * The two texts that a file with Git's conflict markers stands for, or undefined if it has none. Both have the changes
 * that Git could merge, so neither need be a version that anyone wrote.
 */
export function sidesOf(text: string): [ours: string, theirs: string] | undefined {
  // An attribute can change the length, and a conflict inside the common ancestor has longer markers.
  const length = /^(<{7,}|={7,}|>{7,})(?= |\r?$)/m.exec(text)?.[0].length;
  if (length === undefined) return undefined;
  const marker = new RegExp(`^([<|=>])\\1{${length - 1}}( |\r?$)`);
  const [ours, theirs]: [string[], string[]] = [[], []];
  const sidesAfter: Record<string, string[][]> = { '<': [ours], '|': [], '=': [theirs], '>': [ours, theirs] };
  let sides = [ours, theirs];
  for (const line of text.split('\n')) {
    const next = sidesAfter[marker.exec(line)?.[1] ?? ''];
    if (next) sides = next;
    else for (const side of sides) side.push(line);
  }
  return [ours.join('\n'), theirs.join('\n')];
}
