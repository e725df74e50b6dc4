import { messageOf } from '@countersign/core/internal';
import { ValidationTypes } from 'class-validator';
import { apiPropertyOf } from './api-property.js';
import { BUILT_INS } from './built-in-rules.js';
import { membersOf } from './members.js';
import { hasTransformerRules, transformsOf, typeMetadataOf } from './transformer-metadata.js';
import type { Class, Member, Rule, ScalarType, Shape } from './types.js';

type Container = 'array' | 'set' | 'map';

const scalar = (type: ScalarType): Shape => ({ kind: 'scalar', types: [type] });

const NAMED: Readonly<Record<string, Shape | undefined>> = {
  string: scalar('string'),
  number: scalar('number'),
  integer: scalar('number'),
  boolean: scalar('boolean'),
  date: { kind: 'date' },
  object: { kind: 'object' },
};
const CONTAINERS: Readonly<Record<string, Container | undefined>> = { array: 'array', set: 'set', map: 'map' };

/** By name and not identity: a test runner's realm has its own String and Date. */
function nativeName(type: unknown): string | undefined {
  const isNative = typeof type === 'function' && Function.prototype.toString.call(type).endsWith('{ [native code] }');
  return isNative ? type.name.toLowerCase() : undefined;
}

/** The shape of a member, or why it cannot be known. Each source is asked only when those before it are silent. */
export function shapeOf(owner: Class, member: Member, initial: unknown): Shape | string {
  const design: unknown = Reflect.getMetadata('design:type', owner.prototype as object, member.property);
  try {
    const container = containerOf(owner, member, design, initial);
    if (member.param?.type !== undefined) return declaredShape(owner, member, container);
    const item =
      fromTypeDecorator(owner, member) ??
      fromRules(
        member.rules.filter(({ each }) => each || !container),
        design,
      ) ??
      (container ? undefined : fromReflection(design)) ??
      fromApiProperty(owner, member) ??
      fromLooseRules(member, container) ??
      (design === undefined ? undefined : fromValues(container ? initial : [initial])) ??
      (member.metadata.some(({ type }) => type === ValidationTypes.WHITELIST) ? { kind: 'any' as const } : undefined);
    if (item) return container ? { kind: container, item } : item;
    return container
      ? `cannot tell the element type of this ${container}. ` +
          'Add @Param({ type: () => [Item] }), @Type(() => Item) or a rule such as @IsString({ each: true }).'
      : `cannot tell the type of this field${whyUnknown(design)}. Add @Param({ type: String }) or a rule such as @IsString().`;
  } catch (error) {
    return messageOf(error);
  }
}

function whyUnknown(design: unknown): string {
  if (design === undefined) return ', because the compiler recorded none (tsx and esbuild never do)';
  if (nativeName(design) === 'object') return ', because unions, interfaces and inferred types are recorded as Object';
  return `, because ${(design as Class).name} is not a JSON type and has no validated fields`;
}

function containerOf(owner: Class, member: Member, design: unknown, initial: unknown): Container | undefined {
  if (design !== undefined && nativeName(design) !== 'object') return CONTAINERS[nativeName(design) ?? ''];
  const api = apiPropertyOf(owner, member.property);
  const isList =
    Array.isArray(initial) ||
    api.isArray ||
    api.type === 'array' ||
    member.metadata.some(({ each }) => each) ||
    member.rules.some((rule) => builtInOf(rule)?.implies === 'array');
  return isList ? 'array' : undefined;
}

function declaredShape(owner: Class, member: Member, container: Container | undefined): Shape {
  const shape = fromType(resolveLazy(member.param?.type), '@Param');
  if (shape.kind === 'array') {
    return { kind: container ?? 'array', item: unionOf(owner, member) ?? shape.item };
  }
  // With a transform, what is sent may differ from what the field holds.
  if (!container || transformsOf(owner, member.property, 'input').length > 0) return unionOf(owner, member) ?? shape;
  throw new TypeError(
    `the field holds several values, and @Param's type is one. Write it as a list, such as [String].`,
  );
}

/** Arrow functions have no prototype; classes do. */
function resolveLazy(type: unknown, help?: object): unknown {
  try {
    return typeof type === 'function' && !type.prototype && !nativeName(type) ? type(help) : type;
  } catch (cause) {
    throw new TypeError(`its type cannot be read yet (${messageOf(cause)}). Define the class before it is used.`, {
      cause,
    });
  }
}

function fromType(type: unknown, source: string): Shape {
  if (Array.isArray(type) && type.length === 1) return { kind: 'array', item: fromType(type[0], source) };
  const native = nativeName(type);
  const isOwnClass = typeof type === 'function' && native === undefined && type.name !== 'Buffer';
  const shape = isOwnClass ? { kind: 'dto' as const, type: type as Class } : NAMED[native ?? ''];
  if (shape) return shape;
  throw new TypeError(
    type === undefined
      ? `${source}'s type is undefined. Look for a circular import.`
      : `${source}'s type is not one that JSON can carry. Use String, Number, Boolean, Date, Object, a DTO, or [one of them].`,
  );
}

function unionOf(owner: Class, { property }: Member): Shape | undefined {
  const { discriminator, keepDiscriminatorProperty: keep = false } = typeMetadataOf(owner, property)?.options ?? {};
  if (!discriminator) return undefined;
  const members = discriminator.subTypes.map(({ name, value }) => {
    if (typeof value !== 'function')
      throw new TypeError(`its subtype "${name}" is undefined. Look for a circular import.`);
    return { kind: 'dto' as const, type: value as Class, tag: { property: discriminator.property, value: name, keep } };
  });
  return { kind: 'union', property: discriminator.property, members };
}

function fromTypeDecorator(owner: Class, member: Member): Shape | undefined {
  const union = unionOf(owner, member);
  const typeFunction = typeMetadataOf(owner, member.property)?.typeFunction;
  if (union || !typeFunction) return union;
  const refuse = (): never => {
    throw new TypeError('@Type chooses it from the data; a discriminator can be described');
  };
  const data = new Proxy({}, { get: refuse });
  const type = resolveLazy(() => typeFunction({ newObject: data, object: data, property: member.property }));
  return nativeName(type) === 'array' ? undefined : fromType(type, '@Type');
}

const builtInOf = (rule: Rule): ReturnType<typeof BUILT_INS.get> =>
  rule.isBuiltIn ? BUILT_INS.get(rule.name) : undefined;

/** Rules come before the declared type, because they are what is enforced: `@IsDateString() at: Date` takes text. */
function fromRules(rules: readonly Rule[], design: unknown): Shape | undefined {
  for (const rule of rules) {
    const { implies, values } = builtInOf(rule) ?? {};
    if (implies && implies !== 'array' && implies !== 'object') return NAMED[implies];
    if (rule.isBuiltIn && rule.name === 'isInstance') return fromType(rule.constraints[0], '@IsInstance');
    const listed = values && fromValues(values(rule.constraints as never));
    if (listed) return listed;
  }
  return nativeName(design) === 'date' ? NAMED.date : undefined;
}

function fromLooseRules({ rules }: Member, container: Container | undefined): Shape | undefined {
  const applicable = rules.filter(({ each, isBuiltIn }) => isBuiltIn && (each || !container));
  if (applicable.some((rule) => builtInOf(rule)?.implies === 'object')) return NAMED.object;
  return applicable.some(({ name }) => name === 'isLatitude' || name === 'isLongitude') ? NAMED.number : undefined;
}

function fromReflection(type: unknown): Shape | undefined {
  if (typeof type !== 'function') return undefined;
  const native = nativeName(type);
  if (native !== undefined) return native === 'object' ? undefined : NAMED[native];
  const isDto = membersOf(type as Class).length > 0 || hasTransformerRules(type as Class);
  return isDto ? { kind: 'dto', type: type as Class } : undefined;
}

function fromApiProperty(owner: Class, { property }: Member): Shape | undefined {
  const api = apiPropertyOf(owner, property);
  const [type] = [resolveLazy(api.items?.type ?? api.type)].flat();
  return typeof type === 'string' ? NAMED[type] : fromReflection(type);
}

function fromValues(values: unknown): Shape | undefined {
  if (!Array.isArray(values)) return undefined;
  const types = [...new Set(values.filter((value) => value !== null).map((value) => typeof value))];
  const areScalars = types.every((type) => type === 'string' || type === 'number' || type === 'boolean');
  return types.length > 0 && areScalars ? { kind: 'scalar', types: types as ScalarType[] } : undefined;
}
