// The places that can say what one value of a field is. Each gives nothing when it does not know, and throws for a
// developer's mistake.
import { isObject, isPlainObject, messageOf } from '@countersign/core/internal';
import { ValidationTypes } from 'class-validator';
import { documentedTypeOf, requestPropertiesOf } from './api-property.js';
import { BUILT_INS, type BuiltIn } from './built-in-rules.js';
import { membersOf } from './members.js';
import { hasTransformerRules, typeMetadataOf } from './transformer-metadata.js';
import type { Class, Container, Declaration, Member, Rule, ScalarType, Shape } from './types.js';

/** With a `container`, it is asked about the elements. */
export type TypeSource = (field: Declaration, container: Container | undefined) => Shape | undefined;

const scalar = (type: ScalarType): Shape => ({ kind: 'scalar', types: [type] });

const NAMED = new Map<unknown, Shape>([
  ['string', scalar('string')],
  ['number', scalar('number')],
  ['integer', scalar('number')],
  ['boolean', scalar('boolean')],
  ['date', { kind: 'date' }],
  ['object', { kind: 'object' }],
]);

/** By name and not identity: a test runner's realm has its own String and Date. */
export function nativeName(type: unknown): string | undefined {
  const isNative = typeof type === 'function' && Function.prototype.toString.call(type).endsWith('{ [native code] }');
  return isNative ? type.name.toLowerCase() : undefined;
}

export const builtInOf = (rule: Rule): BuiltIn | undefined => (rule.isBuiltIn ? BUILT_INS.get(rule.name) : undefined);

export const hasDecorator = ({ metadata }: Member, kind: string): boolean => metadata.some(({ type }) => type === kind);

/** The rules that judge one value of the field. */
export const rulesOnValues = ({ rules }: Member, container: Container | undefined): Rule[] =>
  rules.filter(({ each }) => each || !container);

/** Arrow functions have no prototype; classes do. */
export function resolveLazy(type: unknown): unknown {
  try {
    return typeof type === 'function' && !type.prototype && !nativeName(type) ? (type as () => unknown)() : type;
  } catch (cause) {
    throw new TypeError(`its type cannot be read yet (${messageOf(cause)}). Define the class before it is used.`, {
      cause,
    });
  }
}

/** A type that the developer wrote for `source`, which must be one that JSON can carry. */
export function shapeOfType(type: unknown, source: string): Shape {
  if (Array.isArray(type) && type.length === 1) return { kind: 'array', item: shapeOfType(type[0], source) };
  const native = nativeName(type);
  const isOwnClass = typeof type === 'function' && native === undefined && type.name !== 'Buffer';
  const shape = isOwnClass ? { kind: 'dto' as const, type: type as Class } : NAMED.get(native);
  if (shape) return shape;
  throw new TypeError(
    type === undefined
      ? `${source}'s type is undefined. Look for a circular import.`
      : `${source}'s type is not one that JSON can carry. Use String, Number, Boolean, Date, Object, a DTO, or [one of them].`,
  );
}

/** A class or the name of a JSON type, as a tool recorded it. `Object` is what they record for "unknown". */
export function shapeOfRecorded(type: unknown): Shape | undefined {
  if (typeof type !== 'function') return NAMED.get(type);
  const native = nativeName(type);
  if (native !== undefined) return native === 'object' ? undefined : NAMED.get(native);
  const isDto = membersOf(type as Class).length > 0 || hasTransformerRules(type as Class);
  return isDto ? { kind: 'dto', type: type as Class } : undefined;
}

function shapeOfValues(values: unknown): Shape | undefined {
  if (!Array.isArray(values)) return undefined;
  const types = [...new Set(values.filter((value) => value !== null).map((value) => typeof value))];
  const areScalars = types.every((type) => type === 'string' || type === 'number' || type === 'boolean');
  return types.length > 0 && areScalars ? { kind: 'scalar', types: types as ScalarType[] } : undefined;
}

export function fromDiscriminator({ owner, property }: Declaration): Shape | undefined {
  const { discriminator, keepDiscriminatorProperty: keep = false } = typeMetadataOf(owner, property)?.options ?? {};
  if (!discriminator) return undefined;
  const members = discriminator.subTypes.map(({ name, value }) => {
    if (typeof value !== 'function')
      throw new TypeError(`its subtype "${name}" is undefined. Look for a circular import.`);
    return { kind: 'dto' as const, type: value as Class, tag: { property: discriminator.property, value: name, keep } };
  });
  return { kind: 'union', property: discriminator.property, members };
}

export const fromTypeDecorator: TypeSource = (field) => {
  const union = fromDiscriminator(field);
  const typeFunction = typeMetadataOf(field.owner, field.property)?.typeFunction;
  if (union || !typeFunction) return union;
  let readsData = false;
  const data = new Proxy({}, { get: () => void (readsData = true) });
  const type = resolveLazy(() => {
    try {
      return typeFunction({ newObject: data, object: data, property: field.property });
    } catch (error) {
      if (readsData) return undefined;
      throw error;
    }
  });
  if (readsData) {
    throw new TypeError(
      'its @Type chooses a class from the data, so no schema can be written. ' +
        'Give @Type a discriminator, or give the tool a DTO that names one class.',
    );
  }
  return nativeName(type) === 'array' ? undefined : shapeOfType(type, '@Type');
};

export const fromRules: TypeSource = (field, container) => {
  for (const rule of rulesOnValues(field, container)) {
    const { implies, values } = builtInOf(rule) ?? {};
    if (implies && implies !== 'array' && implies !== 'object') return NAMED.get(implies);
    if (rule.isBuiltIn && rule.name === 'isInstance') return shapeOfType(rule.constraints[0], '@IsInstance');
    const listed = values && shapeOfValues(values(rule.constraints as never));
    if (listed) return listed;
  }
  return undefined;
};

export const fromReflection: TypeSource = ({ design }, container) => (container ? undefined : shapeOfRecorded(design));

export const fromSwagger: TypeSource = ({ api }) => {
  const { type, values, alternatives } = documentedTypeOf(api);
  // The plugin writes the type `{ x: number }` as an object of properties.
  if (isPlainObject(type) && Object.values(type).every(isObject)) return NAMED.get('object');
  const known = shapeOfRecorded(type) ?? shapeOfValues(values);
  if (known || !alternatives?.length) return known;
  const shapes = alternatives.map((alternative) => shapeOfRecorded(alternative.type));
  if (!shapes.every((shape) => shape?.kind === 'scalar')) return undefined;
  return { kind: 'scalar', types: [...new Set(shapes.flatMap(({ types }) => types))] };
};

/** Rules that leave the type open to a source that knows more. */
export const fromLooseRules: TypeSource = (field, container) => {
  const rules = rulesOnValues(field, container).filter(({ isBuiltIn }) => isBuiltIn);
  if (rules.some((rule) => builtInOf(rule)?.implies === 'object')) return NAMED.get('object');
  return rules.some(({ name }) => name === 'isLatitude' || name === 'isLongitude') ? NAMED.get('number') : undefined;
};

/** A class that has Swagger's decorators and no others. */
export const fromDocumentedClass: TypeSource = ({ design, api, side }, container) => {
  // A result may hold more than is documented, and has already happened.
  if (side === 'output') return undefined;
  const type = [container ? undefined : design, documentedTypeOf(api).type].find(
    (one) => typeof one === 'function' && one.prototype && requestPropertiesOf(one as Class).length > 0,
  );
  return type ? { kind: 'dto', type: type as Class } : undefined;
};

export const fromDefault: TypeSource = ({ design, initial }, container) =>
  design === undefined ? undefined : shapeOfValues(container ? initial : [initial]);

export const fromAllow: TypeSource = (field) =>
  hasDecorator(field, ValidationTypes.WHITELIST) ? { kind: 'any' } : undefined;
