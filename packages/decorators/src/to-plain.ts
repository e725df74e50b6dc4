import { isObject, isPlainObject, setOwn } from '@countersign/core/internal';
import { classOf } from './model/members.js';
import {
  exposedOf,
  hasTransformerRules,
  isHidden,
  nameOf,
  transformsOf,
  typeMetadataOf,
  type TypeMetadata,
} from './model/transformer-metadata.js';
import type { Class } from './model/types.js';

/** Stands for an object that is to be shown by the rules of the class that `@Type` names. */
class TypedView {
  constructor(
    readonly source: object,
    readonly type: Class,
    readonly tag: Record<string, unknown>,
  ) {}
}

// One view for each object and declaration, so that the encoder still recognises a cycle.
const views = new WeakMap<TypeMetadata, WeakMap<object, TypedView>>();

/** One level of an instance as class-transformer would show it. The caller recurses into the values. */
export function toPlain(instance: object): Record<string, unknown> | undefined {
  const view = instance instanceof TypedView ? instance : undefined;
  const type = view?.type ?? classOf(instance);
  if (!type || !(view || hasTransformerRules(type))) return undefined;
  const source = view?.source ?? instance;
  const plain = typeof Reflect.get(source, 'toJSON') === 'function' ? showOwnJson(source, type) : show(source, type);
  return view ? { ...plain, ...view.tag } : plain;
}

/** A `toJSON` may hide or mask a value, so it is obeyed; what is excluded is then taken out of its answer. */
function showOwnJson(source: object, type: Class): Record<string, unknown> | undefined {
  const json = (source as { toJSON(): unknown }).toJSON();
  if (!isObject(json)) return undefined;
  const isHeld = (key: string): boolean => key in source;
  const entries = Object.entries(json).filter(([key]) => !(isHeld(key) && isHidden(type, key, 'output')));
  return Object.fromEntries(
    entries.map(([property, value]) => {
      const declared = value === Reflect.get(source, property) ? typeMetadataOf(type, property) : undefined;
      return [property, declared ? typed(value, declared, { newObject: json, object: source, property }) : value];
    }),
  );
}

function show(source: object, type: Class): Record<string, unknown> {
  const plain = {};
  const ownType = classOf(source) ?? type;
  for (const property of new Set([...Object.keys(source), ...exposedOf(type, 'output')])) {
    if (isHidden(type, property, 'output') || isHidden(ownType, property, 'output')) continue;
    const held: unknown = Reflect.get(source, property);
    const isExposedMethod = typeof held === 'function' && !Object.hasOwn(source, property);
    const value = transformsOf(type, property, 'output').reduce<unknown>(
      (current, transform) => transform(current, source),
      isExposedMethod ? held.call(source) : held,
    );
    const declared = typeMetadataOf(type, property);
    const shown = declared ? typed(value, declared, { newObject: plain, object: source, property }) : value;
    if (shown !== undefined) setOwn(plain, nameOf(type, property), shown);
  }
  return plain;
}

function typed(value: unknown, declared: TypeMetadata, help: object): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const inner = (item: unknown): unknown => typed(item, declared, help);
  const kind = Object.prototype.toString.call(value);
  if (Array.isArray(value) || kind === '[object Set]') return Array.from(value as unknown[], inner);
  if (kind === '[object Map]') return new Map(Array.from(value as Map<unknown, unknown>, ([k, v]) => [k, inner(v)]));
  if (kind !== '[object Object]') return value;
  if (declared.reflectedType?.name === 'Map' && isPlainObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, viewOf(item, declared, help)]));
  }
  return viewOf(value, declared, help);
}

function viewOf(value: unknown, declared: TypeMetadata, help: object): unknown {
  if (!isObject(value)) return value;
  // An id or an amount that writes itself as text has no fields to show.
  if (typeof value.toJSON === 'function' && !isObject(value.toJSON())) return value;
  const { property = '', subTypes = [] } = declared.options?.discriminator ?? {};
  const member =
    subTypes.find((subType) => subType.value === classOf(value)) ??
    subTypes.find((subType) => value instanceof subType.value || subType.name === value[property]);
  const type = member?.value ?? declared.typeFunction?.(help) ?? declared.reflectedType;
  if (!type || (!member && (value instanceof type || !hasTransformerRules(type)))) return value;
  const view = new TypedView(
    value,
    value instanceof type ? classOf(value)! : type,
    member ? { [property]: member.name } : {},
  );
  const known = views.get(declared) ?? new WeakMap<object, TypedView>();
  views.set(declared, known.set(value, Object.assign(known.get(value) ?? view, view)));
  return known.get(value);
}
