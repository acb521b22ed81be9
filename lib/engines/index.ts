import type { Texts } from '../io/source/texts';
import { isGuide } from '../model/text/unused-paths';
import { argo } from './argo/driver';
import { configSync } from './config-sync/driver';
import { flux } from './flux/driver';
import type { EngineKit } from './kit';

export const ENGINES: readonly [EngineKit, ...EngineKit[]] = [flux, argo, configSync];

/** Flux, unless all signs are of Config Sync. Argo CD reads no folder that an Application does not name. */
export function assumedEngine(texts: Texts): EngineKit {
  const hasSigns = ({ signText }: EngineKit): boolean => texts.find(signText).some((file) => !isGuide(file));
  return hasSigns(configSync) && ENGINES.filter(hasSigns).length === 1 ? configSync : flux;
}
