import { findClass } from './find-class.js';
import type { CompiledType, WrittenClasses, WrittenParameter } from './format.js';

export function compiledType(written: WrittenParameter, file: WrittenClasses): CompiledType {
  return { ...written, classOf: (key) => findClass(file, key) };
}

export function ownValue<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}
