import { aboutFile, refuse } from '../findings/finding';

// Characters that look right in an editor, and that a parser takes for part of a word.

const COMMENT = /(^|[ \t])#.*/;
/** One between two letters or digits may belong to a name. */
const ODD_SPACE = /(?<![\p{L}\p{N}])(?! )[\p{Zs}\p{Cf}]|(?! )[\p{Zs}\p{Cf}](?![\p{L}\p{N}])/u;

/** For a file of lines with "#" comments, which people edit. */
export function refuseInvisible(text: string, file: string): void {
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    const fail = (message: string, fix: string): never =>
      refuse('unreadable-file', aboutFile(file, index + 1), message, fix);
    if (line.includes('\r'))
      fail('This line ends with a carriage return (CR) alone.', 'Save the file with LF or CRLF line ends.');
    const odd = ODD_SPACE.exec(line.replace(COMMENT, ''));
    if (!odd) continue;
    const code = (odd[0].codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
    fail(
      `Column ${odd.index + 1} has ${code === '00A0' ? 'a no-break space' : 'an invisible character'} (U+${code}).`,
      'Delete it, or type an ordinary space in its place.',
    );
  }
}
