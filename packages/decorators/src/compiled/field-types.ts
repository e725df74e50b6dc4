import { getMetadataStorage } from 'class-validator';
import { lineageOf, membersOf } from '../model/members.js';
import { hasOnlyCustomRules } from '../model/presence.js';
import type { Class } from '../model/types.js';
import { compiledType, ownValue } from './compiled-type.js';
import type { CompiledType } from './format.js';
import { contradicts } from './reflected-type.js';
import { entryForFields, type Entry } from './registry.js';
import { staleTypes } from './stale.js';

type FieldTypes = (property: string) => CompiledType | undefined;

const madeUp = new WeakMap<Class, FieldTypes>();

/** For a class that has no source and one field: the one that holds a parameter. */
export function declareFieldType(type: Class, compiled: CompiledType): void {
  madeUp.set(type, () => compiled);
}

/** The compiler's view of a class's fields. Throws if the class has changed since it was written down. */
export function fieldTypesOf(type: Class): FieldTypes {
  const declared = madeUp.get(type);
  if (declared) return declared;
  // An entry lists what its class inherits. A subclass that has none can only narrow what the nearest one says.
  const level = lineageOf(type).findLast(entryForFields);
  const entry = level && entryForFields(level);
  if (!entry) return () => undefined;
  const typeOf: FieldTypes = (property) => {
    const written = ownValue(entry.written.fields, property);
    return written && compiledType(written, entry.file);
  };
  const differences = differencesIn(level, entry, typeOf);
  if (differences.length > 0) throw staleTypes(level.name, differences);
  return typeOf;
}

function differencesIn(type: Class, { written }: Entry, typeOf: FieldTypes): string[] {
  const metadata = getMetadataStorage().getTargetValidationMetadatas(type, '', false, false);
  const validated = new Set(metadata.map(({ propertyName }) => propertyName));
  const visible = metadata.filter(({ target }) => target === type || !written.hasUnknownParent);
  const added = [...new Set(visible.map(({ propertyName }) => propertyName))].filter(
    (name) => !typeOf(name) && !isMadeUp(type, name),
  );
  const fields = Object.entries(written.fields ?? {});
  const removed = fields.filter(([name, field]) => field.validated && !validated.has(name));
  const changed = fields.filter(
    ([name, field]) =>
      field.validated && contradicts(Reflect.getMetadata('design:type', type.prototype as object, name), typeOf(name)!),
  );
  return [
    ...added.map((name) => `the field "${name}" is new`),
    ...removed.map(([name]) => `the field "${name}" is gone, or has lost its rules`),
    ...changed.map(([name]) => `the field "${name}" has another type`),
  ];
}

/** A rule for the whole class has no property, or one that the source does not declare. */
function isMadeUp(type: Class, name: string): boolean {
  if (!name) return true;
  const member = membersOf(type).find(({ property }) => property === name)!;
  return hasOnlyCustomRules(member) && !Reflect.hasMetadata('design:type', type.prototype as object, name);
}
