import type { Problem } from '../findings/finding';

const WORD = /^(latest|stable|HEAD|main|master)$/;

/** People take such a word over from images and from Git. A chart repository knows only versions and ranges. */
export const wordInPlaceOfVersion = (version = ''): Problem[] =>
  WORD.test(version)
    ? [{ cause: `A chart repository has no version "${version}".`, fix: 'Write a version, or "*" for the newest.' }]
    : [];
