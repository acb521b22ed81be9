import { argo } from './argo/driver';
import { configSync } from './config-sync/driver';
import { flux } from './flux/driver';
import type { EngineKit } from './kit';

/** The first one is assumed where a repository does not say which engine reads it. */
export const ENGINES: readonly [EngineKit, ...EngineKit[]] = [flux, argo, configSync];
