import { fieldTypesOf } from '../compiled/field-types.js';
import { apiPropertyOf } from './api-property.js';
import { documentedRulesOf } from './documented-rules.js';
import { hintsOf } from './presence.js';
import { textFormOf } from './query-text.js';
import { shapeOf } from './shape.js';
import type { DtoOptions, Edition, Settings } from './types.js';

const REFLECTED: Edition = {
  readsUnvalidatedClasses: true,
  apiPropertyOf,
  // A computed default may break a rule, or be null, at one hour and not at the next.
  placeholderIn: ({ isLiteral, steady }) => (isLiteral ? steady : undefined),
  startsAsNull: ({ constant }) => constant === null,
  shapeOf,
  hintsOf,
  documentedRulesOf,
  textFormOf,
};

const CURRENT: Edition = { ...REFLECTED, fieldTypesOf };

const known = new Map<string, Settings>();
const reflected = new WeakMap<Settings, Settings>();

/** The same object for options that mean the same, so that it can be the key of a cache. */
export function settingsOf(given: DtoOptions = {}): Settings {
  const options = {
    groups: [...new Set(given.groups)].sort(),
    always: Boolean(given.always),
    strictGroups: Boolean(given.strictGroups),
    skipsUndefined: Boolean(given.skipMissingProperties || given.skipUndefinedProperties),
    skipsNull: Boolean(given.skipMissingProperties || given.skipNullProperties),
    documentedFields: Boolean(given.documentedFields),
  };
  const key = JSON.stringify(options);
  if (!known.has(key)) known.set(key, { ...options, edition: CURRENT });
  return given.ignoresCompiledTypes ? withoutCompiled(known.get(key)!) : known.get(key)!;
}

/** The same options, as they read a class without `countersign types`. */
export function withoutCompiled(settings: Settings): Settings {
  if (!reflected.has(settings)) reflected.set(settings, { ...settings, edition: REFLECTED });
  return reflected.get(settings)!;
}

/** Gives a separate cache, by class, for each settings. */
export function createCaches<Value>(): (settings: Settings) => WeakMap<object, Value> {
  const caches = new Map<Settings, WeakMap<object, Value>>();
  return (settings) => caches.get(settings) ?? caches.set(settings, new WeakMap()).get(settings)!;
}
