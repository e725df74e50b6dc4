import { isPlainObject } from '@countersign/core/internal';
import { getMetadataStorage } from 'class-validator';
import { enumRule, rulesOf } from './rules.js';
import { isHidden, nameOf } from './transformer-metadata.js';
import { PARAM, type Class, type Member, type Metadata, type ParamOptions, type Rule } from './types.js';

const cache = new WeakMap<Class, { readonly members: readonly Member[]; readonly decorators: number }>();

/** Read from the prototype, because an object may have a key named `constructor`. */
export function classOf(instance: object): Class | undefined {
  if (isPlainObject(instance)) return undefined;
  const type = (Object.getPrototypeOf(instance) as object).constructor as unknown;
  return typeof type === 'function' ? (type as Class) : undefined;
}

/** From the base class down to `type`. */
export function lineageOf(type: Class): Class[] {
  const parent = Object.getPrototypeOf(type) as Class | null;
  return parent?.prototype ? [...lineageOf(parent), type] : [type];
}

/** What class-validator enforces for a class when it is given no groups. */
export function metadataOf(type: Class): Metadata[] {
  return getMetadataStorage().getTargetValidationMetadatas(type, '', false, false);
}

/** The properties with `@Param` or a class-validator decorator, those of parents first. */
export function membersOf(type: Class): readonly Member[] {
  const known = cache.get(type);
  const decorators = countDecorators(type);
  if (known?.decorators === decorators) return known.members;
  const members = readMembers(type);
  cache.set(type, { members, decorators });
  return members;
}

/** The classes that hold the same decorator for a property. Nest's mapped types copy decorators, and name no source. */
export function originsOf(type: Class, property: string): Class[] {
  const identitiesIn = (metadata: readonly Metadata[]): unknown[] =>
    metadata.filter(({ propertyName }) => propertyName === property).map((one) => one.constraintCls ?? one.constraints);
  const own = new Set(identitiesIn(lineageOf(type).flatMap((level) => storedMetadata().get(level) ?? [])));
  own.delete(undefined);
  return [...storedMetadata()]
    .filter(([, metadata]) => identitiesIn(metadata).some((identity) => own.has(identity)))
    .map(([origin]) => origin as Class);
}

/** A private map, because the public look-up visits every loaded class. */
function storedMetadata(): Map<unknown, Metadata[]> {
  return (getMetadataStorage() as unknown as { validationMetadatas: Map<unknown, Metadata[]> }).validationMetadatas;
}

/** Grows when a rule is added later. */
function countDecorators(type: Class): number {
  const stored = storedMetadata();
  let count = 0;
  for (let level: unknown = type; typeof level === 'function'; level = Object.getPrototypeOf(level)) {
    count += stored.get(level)?.length ?? 0;
  }
  return count;
}

function readMembers(type: Class): Member[] {
  const levels = lineageOf(type).map(metadataOf);
  const declared = levels.flat();
  return [...new Set(declared.map(({ propertyName }) => propertyName))].map((property) => {
    const isMine = ({ propertyName }: Metadata): boolean => propertyName === property;
    const metadata = levels.at(-1)!.filter(isMine);
    const param = paramOf(declared.filter(isMine));
    return { ...bareMember(type, property), param, metadata, rules: rulesIn(metadata, param) };
  });
}

/** A property as a member without decorators. */
export function bareMember(type: Class, property: string): Member {
  const isArgument =
    Boolean(property) && isSettable(type.prototype as object, property) && !isHidden(type, property, 'input');
  return { name: nameOf(type, property), property, isArgument, param: undefined, metadata: [], rules: [] };
}

export function rulesIn(metadata: readonly Metadata[], param: ParamOptions | undefined): Rule[] {
  // Decorators run from the bottom up; issues and sentences read better from the top down.
  return [...(param?.enum ? [enumRule(param.enum)] : []), ...metadata.toReversed().flatMap(rulesOf)];
}

/** A subclass's `@Param` replaces its parent's, but a value stays described and stays sensitive. */
function paramOf(declared: readonly Metadata[]): ParamOptions | undefined {
  const all = declared.filter(({ type }) => type === PARAM).map(({ constraints }) => constraints[0] as ParamOptions);
  if (all.length === 0) return undefined;
  const description = all.findLast((options) => options.description !== undefined)?.description;
  return { ...all.at(-1), description, sensitive: all.some(({ sensitive }) => sensitive) };
}

function isSettable(prototype: object | null, property: string): boolean {
  if (prototype === null || Object.getPrototypeOf(prototype) === null) return true;
  const descriptor = Object.getOwnPropertyDescriptor(prototype, property);
  if (!descriptor) return isSettable(Object.getPrototypeOf(prototype) as object | null, property);
  return descriptor.get ? descriptor.set !== undefined : typeof descriptor.value !== 'function';
}
