import type { Recreation } from '../../model/cluster/driver';
import type { CopiedFile } from '../../model/cluster/spec';
import type { Facts, UnitRecord } from '../../model/formats/plan-record';
import { shortHash } from '../../model/text/names';
import { addressFactsOf } from './address-facts';
import { fixedFieldsOf } from './fixed-fields';
import type { ReadObject } from './holds-data';
import { watchedFieldsOf } from './watched-fields';

export interface ObjectFacts {
  readonly fixed: Facts;
  readonly watched: Facts;
}

const isFilled = (facts: Facts): boolean => Object.keys(facts).length > 0;

/** All that the guard compares between two versions of an object. */
export function factsOf(object: ReadObject, holdsData: boolean, recreated: Recreation | undefined): ObjectFacts {
  const [fixed, watched] = [fixedFieldsOf(object), { ...watchedFieldsOf(object), ...addressFactsOf(object.manifest) }];
  if (recreated && (holdsData || isFilled(fixed))) watched.recreated = recreated;
  return { fixed, watched };
}

/** As a unit's record holds them, without what is empty. */
export function factsByKey(
  all: readonly (readonly [key: string, facts: ObjectFacts])[],
): Pick<UnitRecord, keyof ObjectFacts> {
  const section = (name: keyof ObjectFacts): Record<string, Facts> | undefined => {
    const entries = all.map(([key, facts]) => [key, facts[name]] as const).filter(([, facts]) => isFilled(facts));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return { fixed: section('fixed'), watched: section('watched') };
}

/** It does not depend on the name of the folder, nor on line ends. */
export function folderDigest(folder: string, files: readonly CopiedFile[]): string {
  const top = `${folder.split('/')[0] ?? ''}/`;
  const contents = files
    .filter(({ path }) => path.startsWith(top))
    .map(({ path, content }) => `${path.slice(top.length)}\0${Buffer.from(content).toString('latin1')}`);
  return shortHash([folder.slice(top.length), ...contents.sort()].join('\0').replaceAll('\r\n', '\n'));
}
