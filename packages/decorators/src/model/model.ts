import { dtosIn } from './inner-shapes.js';
import { membersOf } from './members.js';
import { readInput } from './read-input.js';
import { readOutput } from './read-output.js';
import { createCaches } from './settings.js';
import type { Class, Member, Model, Settings, Side } from './types.js';

interface Cached {
  readonly model: Model;
  readonly members: readonly Member[];
}

const caches = { input: createCaches<Cached>(), output: createCaches<Cached>() };
const modelled = new WeakSet<Class>();

/**
 * The fields of a class, read again only when it gains a rule.
 * Throws a `TypeError` that names every field with a mistake.
 */
export function modelOf(type: Class, side: Side, settings: Settings): Model {
  const cache = caches[side](settings);
  const known = cache.get(type);
  const members = membersOf(type);
  if (known?.members === members) return known.model;
  const model = side === 'input' ? readInput(type, settings) : readOutput(type, settings);
  cache.set(type, { model, members });
  if (side === 'input') modelled.add(type);
  return model;
}

export function isModelled(type: Class): boolean {
  return modelled.has(type);
}

/** The models of a class and of every class that its fields lead to. */
export function modelsFrom(
  type: Class,
  side: Side,
  settings: Settings,
  found = new Map<Class, Model>(),
): Map<Class, Model> {
  if (found.has(type)) return found;
  const model = modelOf(type, side, settings);
  found.set(type, model);
  for (const nested of model.fields.flatMap(({ shape }) => dtosIn(shape))) {
    modelsFrom(nested.type, side, settings, found);
  }
  return found;
}
