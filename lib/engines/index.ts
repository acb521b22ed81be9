import type { Texts } from '../io/source/texts';
import { argo } from './argo/driver';
import { configSync } from './config-sync/driver';
import { flux } from './flux/driver';
import type { EngineKit } from './kit';

export const ENGINES: readonly [EngineKit, ...EngineKit[]] = [flux, argo, configSync];

/** The engine that is taken to read a folder which no sync names. */
export function assumedEngine(texts: Texts): EngineKit {
  const isAlone = (engine: EngineKit): boolean =>
    ENGINES.every((other) => other === engine || texts.find(other.syncText).length === 0);
  return ENGINES.find((engine) => engine.signText && texts.find(engine.signText).length > 0 && isAlone(engine)) ?? flux;
}
