import { isObject } from '@countersign/core/internal';
import { ValidationTypes } from 'class-validator';
import { compiledShapeOf } from '../compiled/compiled-shape.js';
import { beforeTransform, narrowShape } from '../compiled/narrow-shape.js';
import { documentedTypeOf } from './api-property.js';
import { containerOf, innerListsOf, refusesList } from './container.js';
import { leafOf } from './inner-shapes.js';
import { answerOf } from './probe-transform.js';
import { transformsOf } from './transformer-metadata.js';
import {
  builtInOf,
  fromAllow,
  fromDefault,
  fromDiscriminator,
  fromDocumentedClass,
  fromLooseRules,
  fromReflection,
  fromRules,
  fromSwagger,
  fromTypeDecorator,
  hasDecorator,
  nativeName,
  resolveLazy,
  rulesOnValues,
  shapeOfType,
  type TypeSource,
} from './type-sources.js';
import { MAY_BE_ANY, type Class, type Container, type Declaration, type Shape, type Typing } from './types.js';

/**
 * Each is asked only when those before it are silent. Rules come before declarations, because they are what is
 * enforced: `@IsDateString() at: Date` takes text.
 */
const SOURCES: readonly TypeSource[] = [
  fromTypeDecorator,
  fromRules,
  unlessRefused(fromReflection),
  unlessRefused(unlessAboutText(fromSwagger)),
  fromLooseRules,
  fromDocumentedClass,
  unlessCompiled(fromDefault),
  fromAllow,
];

/** The shape of a field. Throws the developer's mistake, without its place. */
export function shapeOf(field: Declaration): Typing {
  const container = containerOf(field);
  const decorated = decoratedShape(field, container);
  const typing = withCompiled(field, container, decorated);
  // A DTO written for HTTP has to start as it is. One who writes @Param is writing for a model, and can say the type.
  if (typing.isGuessed && field.param && !(MAY_BE_ANY in field.owner))
    throw new TypeError(whyUnknown(field, container));
  return typing;
}

function decoratedShape(field: Declaration, container: Container | undefined): Typing {
  if (field.param?.type !== undefined) return { shape: declaredShape(field, container), isGuessed: false };
  const known = firstAnswer(SOURCES, field, container);
  let item: Shape = known ?? { kind: hasDecorator(field, ValidationTypes.NESTED_VALIDATION) ? 'object' : 'any' };
  for (let lists = container ? innerListsOf(field) : 0; lists > 0; lists--) item = { kind: 'array', item };
  return { shape: container ? { kind: container, item } : item, isGuessed: !known };
}

function withCompiled(field: Declaration, container: Container | undefined, decorated: Typing): Typing {
  const whole = compiledShapeOf(field.compiled);
  const compiled = whole && isTransformed(field) ? decorated.isGuessed && beforeTransform(whole) : whole;
  if (!compiled) return decorated;
  const shape = narrowShape(decorated.shape, compiled, !rulesOnValues(field, container).some(refusesList));
  const leaf = leafOf(shape);
  return { shape, isGuessed: decorated.isGuessed && (leaf.kind === 'any' || leaf === leafOf(decorated.shape)) };
}

export function firstAnswer(
  sources: readonly TypeSource[],
  field: Declaration,
  container: Container | undefined,
): Shape | undefined {
  for (const source of sources) {
    const shape = source(field, container);
    if (shape) return shape;
  }
  return undefined;
}

/** The shape that `@Param({ type })` gives. */
export function declaredShape(field: Declaration, container: Container | undefined): Shape {
  const shape = shapeOfType(resolveLazy(field.param?.type), '@Param');
  if (shape.kind === 'array') return { kind: container ?? 'array', item: fromDiscriminator(field) ?? shape.item };
  // With a transform, what is sent may differ from what the field holds.
  if (!container || isTransformed(field)) return fromDiscriminator(field) ?? shape;
  throw new TypeError(
    `the field holds several values, and @Param's type is one. Write it as a list, such as [String].`,
  );
}

const isTransformed = ({ owner, property }: Declaration): boolean => transformsOf(owner, property, 'input').length > 0;

/** No value would be valid if a scalar were asked for under `@IsObject`, unless a transform makes an object of it. */
function unlessRefused(source: TypeSource): TypeSource {
  return (field, container) => {
    const shape = source(field, container);
    const wantsObject = rulesOnValues(field, container).some((rule) => builtInOf(rule)?.implies === 'object');
    if (shape?.kind !== 'scalar' || !wantsObject) return shape;
    return isTransformed(field) && typeof answerOf(field, '{}') !== 'string' ? shape : undefined;
  };
}

/** `type: String` on a list that is parsed from JSON describes the query text, and not the elements. */
function unlessAboutText(source: TypeSource): TypeSource {
  return (field, container) => {
    const shape = source(field, container);
    if (!container || shape?.kind !== 'scalar' || documentedTypeOf(field.api).depth > 0) return shape;
    const parsed = answerOf(field, '[{}]');
    return Array.isArray(parsed) && isObject(parsed[0]) ? undefined : shape;
  };
}

/** A default shows one member of a union such as `'all' | number`, and the compiler shows them all. */
function unlessCompiled(source: TypeSource): TypeSource {
  return (field, container) =>
    compiledShapeOf(field.compiled) && !isTransformed(field) ? undefined : source(field, container);
}

function whyUnknown({ design, compiled }: Declaration, container: Container | undefined): string {
  if (compiled?.fault) return `"countersign types" cannot describe it: ${compiled.fault}`;
  if (container) {
    return (
      `cannot tell the element type of this ${container}. ` +
      'Add @Param({ type: () => [Item] }), @Type(() => Item) or a rule such as @IsString({ each: true }).'
    );
  }
  const cause =
    design === undefined
      ? 'the compiler recorded none (tsx and esbuild never do)'
      : nativeName(design) === 'object'
        ? 'unions, interfaces and inferred types are recorded as Object'
        : `${(design as Class).name} is not a JSON type and has no validated fields`;
  return `cannot tell the type of this field, because ${cause}. Add @Param({ type: String }) or a rule such as @IsString().`;
}
