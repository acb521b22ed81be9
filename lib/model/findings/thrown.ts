import { aboutFile, error, type Finding, messageOf } from './finding';

/** Set to anything, it has Node print the stack of an error in the app. */
export const DEBUG_VARIABLE = 'KEELSON_DEBUG';

/** Node and the libraries have only words for these. */
const ADVICE: readonly (readonly [pattern: RegExp, fix: string])[] = [
  [/already a Construct with name/, 'Give each construct in one scope an id of its own.'],
  [/^ENOENT/, "Correct the path. A relative path starts at the project's folder."],
  [/^Cannot find (module|package)/, 'Correct the import, or run "npm install".'],
];

/** For any error that ends an app. `place` is the innermost line of the user's own code. */
export function findingOfThrown(thrown: unknown, place?: { readonly file: string; readonly line: number }): Finding {
  const message = messageOf(thrown).trim();
  const [, fix = `Correct the code. For the stack trace, set ${DEBUG_VARIABLE}=1.`] =
    ADVICE.find(([pattern]) => pattern.test(message)) ?? [];
  return error('app-failed', aboutFile(place?.file, place?.line), message, fix);
}
