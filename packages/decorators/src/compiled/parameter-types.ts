import { placeOf } from '@countersign/core/internal';
import { compiledType, ownValue } from './compiled-type.js';
import type { CompiledType } from './format.js';
import { contradicts } from './reflected-type.js';
import { entryForMethod } from './registry.js';
import { staleTypes } from './stale.js';

/** The compiler's view of a method's parameters. Throws if the method has changed since it was written down. */
export function parameterTypesOf(prototype: object, member: string | symbol): CompiledType[] | undefined {
  if (typeof member !== 'string') return undefined;
  const entry = entryForMethod(prototype, member);
  const written = ownValue(entry?.written.methods, member);
  if (!entry || !written) return undefined;
  const parameters = written.map((parameter) => compiledType(parameter, entry.file));
  const differences = differencesIn(prototype, member, parameters);
  if (differences.length > 0) throw staleTypes(placeOf(prototype, member), differences);
  return parameters;
}

function differencesIn(prototype: object, member: string, parameters: readonly CompiledType[]): string[] {
  const recorded = Reflect.getOwnMetadata('design:paramtypes', prototype, member) as unknown[] | undefined;
  // `length` stops at the first default, and a wrapper has its own, so it can only show that there are more.
  const count = recorded?.length ?? Math.max((Reflect.get(prototype, member) as () => void).length, parameters.length);
  if (count !== parameters.length) return [`the method had ${parameters.length} parameters, and has ${count}`];
  return parameters.flatMap((parameter, index) => {
    const type = recorded?.[index] as (() => void) | undefined;
    const hasChanged = parameter.isContext
      ? typeof type === 'function' && ['String', 'Number', 'Boolean', 'Array'].includes(type.name)
      : contradicts(type, parameter);
    return hasChanged ? `parameter ${index + 1} has another type` : [];
  });
}
