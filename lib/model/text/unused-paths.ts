// What the name of a file or a folder says about whether a cluster gets what is in it.

const inFolder = (...names: string[]): RegExp => new RegExp(`(^|/)(${names.join('|')})/`, 'i');
const decorated = (words: string): string => `[-_\\d]*(${words})_*`;

const NO_LONGER =
  'archived?|attic|deactivated|deprecated|disabled?|graveyard|inactive|legacy|obsolete|old|retired|unused';
const NOT_YET = 'drafts?|excluded?|ignored?|parked|pending|wip';

const RETIRED = [
  decorated(NO_LONGER),
  '(_old|~)[^/]*',
  '(not|un)[-_]?deployed[^/]*',
  '[^/]+\\.(orig|old|bak)',
  '[^/]+[-_.](archived|deprecated|disabled|removed|unused)',
];
const TESTS = decorated('e2e|fixtures?|testdata|tests');
const BESIDE = ['\\.[^/]+', decorated('back-?ups?|docs?|examples?|hack|samples?|vendor')];

const SET_ASIDE = inFolder(...RETIRED, TESTS, ...BESIDE);
const NEVER_RUN = inFolder(...RETIRED, TESTS, 'ci', 'test');
const HAS_RETIRED_WORD = inFolder(`([^/]*[-_.])?(${NO_LONGER}|${NOT_YET})([-_.][^/]*)?`, '[^/]+ copy( \\d+)?');
const FORM = inFolder('_+templates?_*', 'tmpl', '_*(skeleton|scaffold|boilerplate)s?_*');
const COPIED = inFolder('upstream', 'vendor(ed)?', 'third[-_]?party');

/** No cluster gets the objects there. */
export const isSetAside = (file: string): boolean => SET_ASIDE.test(file);

/** A folder `backups` may hold the apps that make backups, and another tool may deploy one such as `.deploy`. */
export const mayBeInUseAfterAll = (file: string): boolean =>
  isSetAside(file) && !isSetAside(file.replace(/(^|\/)(back-?ups?\/|\.(?!git))/gi, '$1'));

/** Less sure, because an app in use may have a name such as `legacy-api` too. A cluster's name says nothing. */
export const isNamedAsRetired = (file: string): boolean =>
  HAS_RETIRED_WORD.test(file.replace(/(?<=(^|\/)clusters?\/)[^/]+\//, ''));

/** Nobody follows the scripts and guides there on a real cluster. Those in `docs` or `hack` do count. */
export const isNeverRun = (file: string): boolean => NEVER_RUN.test(file) || /(^|\/)CHANGELOG/.test(file);

/** People copy such a folder and fill it in. */
export const isInForm = (file: string): boolean => FORM.test(file);

/** The same for one file, such as `secret.example.yaml`. */
export const isNamedAsForm = (file: string): boolean => /(example|sample|template|tmpl)[^/]*$/i.test(file);

/** Such as `debug.yaml` or `bak.release.yaml`, which somebody keeps at hand. */
export const isScratch = (file: string): boolean =>
  /(^|\/)(_|(bak|old|temp|tmp|debug|test|restore|recovery)[-_.])[^/]*$|[-_.](bak|old|temp|tmp|debug|test|disabled)\.ya?ml$/.test(
    file,
  );

/** Text for people, whose commands and objects may be only examples. */
export const isGuide = (file: string): boolean => /\.(mdx?|markdown|rst|adoc)$|(^|\/)readme(\.txt)?$/i.test(file);

/** A copy of another project's files is kept whole. */
export const isCopied = (file: string): boolean => COPIED.test(file);
