import { closest, distance } from 'fastest-levenshtein';
import { refuse } from '../../model/findings/finding';
import { parseVersions, VERSIONS_FILE, type VersionTable } from '../../model/formats/versions';
import { decodeText } from '../../model/text/yaml-reader';
import { readBytes, requirePath } from './manifest-files';
import { CallSite } from './origin';

/** The versions of one environment. */
export interface EnvironmentVersions {
  /** As it is written: `1.10` stays "1.10". Throws if the environment has no such name. */
  get(name: string): string;
  /** Whether the environment has the name, for what has not reached every environment yet. */
  has(name: string): boolean;
}

function missing(message: string, known: Iterable<string>, fix: string): never {
  const others = [...known].join(', ');
  return refuse(
    'missing-version',
    { origin: new CallSite('Versions') },
    others ? `${message} It has ${others}.` : message,
    fix,
  );
}

/** A YAML file that maps each environment to names and versions. `keelson promote` and bots write it. */
export class Versions {
  /** A relative path starts at the project's folder. */
  static read(file = VERSIONS_FILE): Versions {
    requirePath(file, 'file', new CallSite('Versions'));
    return new Versions(file, parseVersions(decodeText(readBytes(file, 'Versions'), { path: '', file }), file));
  }

  private constructor(
    private readonly file: string,
    private readonly table: VersionTable,
  ) {}

  /** Throws if the file has no such environment. */
  of(environment: string): EnvironmentVersions {
    const { file, table } = this;
    const names =
      table.get(environment) ?? missing(`${file} has no environment "${environment}".`, table.keys(), 'Add it there.');
    const fixFor = (name: string): string => {
      const [source] = [...table].findLast(([, others]) => others.has(name)) ?? [];
      const near = closest(name, ['', ...names.keys()]);
      if (source === undefined && near && distance(name, near) <= 2) return `Did you mean "${near}"?`;
      return source === undefined
        ? `Add a line such as "${name}: 1.0.0" to each environment.`
        : `Run "keelson promote ${name} --from ${source} --to ${environment}", or ask has('${name}') first.`;
    };
    return {
      has: (name) => names.has(name),
      get: (name) =>
        names.get(name) ??
        missing(`"${environment}" in ${file} has no version of "${name}".`, names.keys(), fixFor(name)),
    };
  }
}
