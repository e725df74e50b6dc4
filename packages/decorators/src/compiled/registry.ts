import type { Class } from '../model/types.js';
import { findClass } from './find-class.js';
import type { WrittenClass, WrittenClasses } from './format.js';

/** One class of one written file. */
export interface Entry {
  readonly key: string;
  readonly written: WrittenClass;
  readonly file: WrittenClasses;
}

interface Registry {
  readonly fields: WeakMap<object, Entry>;
  /** By the prototype that defines each method. */
  readonly methods: WeakMap<object, Map<string, Entry>>;
  /** Those whose class is not defined yet, or cannot be found. */
  readonly pending: Set<Entry>;
  /** The prototypes that have been asked about, whose schemas may therefore be in use. */
  readonly asked: WeakSet<object>;
  isInUse: boolean;
}

// An application can hold two copies of this package.
const REGISTRY: unique symbol = Symbol.for('countersign.compiledTypes');
const shared = globalThis as { [REGISTRY]?: Registry };

function registry(): Registry {
  return (shared[REGISTRY] ??= {
    fields: new WeakMap(),
    methods: new WeakMap(),
    pending: new Set(),
    asked: new WeakSet(),
    isInUse: false,
  });
}

/** Adds a file's classes. Returns those that come too late, in which case it adds none. */
export function register(file: WrittenClasses): Entry[] {
  const { pending, asked } = registry();
  const entries = Object.entries(file)
    .map(([key, written]): Entry => ({ key, written, file }))
    .filter(({ written }) => written.fields ?? written.methods);
  const late = entries.filter(({ key, written }) => {
    const type = findClass(file, key);
    const owners = type ? Object.keys(written.methods ?? {}).map((member) => ownerOf(type, member)) : [];
    return [written.fields && (type?.prototype as object), ...owners].some((owner) => owner && asked.has(owner));
  });
  if (late.length > 0) return late;
  for (const entry of entries) pending.add(entry);
  registry().isInUse = true;
  return [];
}

export const hasLoadedTypes = (): boolean => registry().isInUse;

export function entryForFields(type: Class): Entry | undefined {
  return ask(type.prototype as object).fields.get(type.prototype as object);
}

export function entryForMethod(prototype: object, member: string): Entry | undefined {
  return ask(prototype).methods.get(prototype)?.get(member);
}

function ask(prototype: object): Registry {
  const { fields, methods, pending, asked } = registry();
  asked.add(prototype);
  for (const entry of pending) {
    const type = findClass(entry.file, entry.key);
    if (!type) continue;
    pending.delete(entry);
    if (entry.written.fields) fields.set(type.prototype as object, entry);
    for (const member of Object.keys(entry.written.methods ?? {})) {
      const owner = ownerOf(type, member);
      if (owner) methods.set(owner, (methods.get(owner) ?? new Map<string, Entry>()).set(member, entry));
    }
  }
  return registry();
}

/** The method may be a parent's, and the export may be a subclass that a class decorator has made. */
function ownerOf(type: Class, member: string): object | undefined {
  let prototype = type.prototype as object | null;
  while (prototype && !Object.hasOwn(prototype, member)) prototype = Object.getPrototypeOf(prototype) as object | null;
  return prototype ?? undefined;
}
