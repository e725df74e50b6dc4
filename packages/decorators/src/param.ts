import { isPlainObject, SCHEMA } from '@countersign/core/internal';
import { getMetadataStorage } from 'class-validator';
import { requireParentheses, siteOf } from './decorator-site.js';
import { PARAM, type Class, type Metadata, type ParamOptions } from './model/types.js';
import { schemaOf } from './schema-of.js';

const isFlag = (value: unknown): boolean => typeof value === 'boolean';

const CHECKS: Record<keyof ParamOptions, [test: (value: unknown) => boolean, expected: string]> = {
  description: [(value) => typeof value === 'string', 'text'],
  type: [(value) => typeof value === 'function' || Array.isArray(value), 'a type, such as String or () => [Item]'],
  optional: [isFlag, 'true or false'],
  nullable: [isFlag, 'true or false'],
  sensitive: [isFlag, 'true or false'],
  enum: [(value) => Object.keys(Object(value) as object).length > 0 && typeof value === 'object', 'a list or an enum'],
  examples: [Array.isArray, 'a list'],
};

/** Makes a property an argument. Takes its description, or options. */
export function Param(descriptionOrOptions?: string | ParamOptions): PropertyDecorator;
export function Param(...args: unknown[]): PropertyDecorator {
  requireParentheses('Param', args);
  const [given = {}] = args;
  const options = typeof given === 'string' ? { description: given } : given;
  return (...target: unknown[]): void => {
    const { kind, prototype, member, place } = siteOf('Param', target);
    if (kind !== 'field' || typeof member !== 'string') {
      throw new TypeError(
        `${place}: @Param decorates instance properties with a text name, not this ${kind}. ` +
          'Make the argument a property of the tool class or of a DTO.',
      );
    }
    checkOptions(place, options);
    const type = prototype.constructor;
    // Kept with class-validator's metadata, because that is what Nest's mapped types copy.
    const metadata = { type: PARAM, target: type, propertyName: member, constraints: [options], groups: [] };
    getMetadataStorage().addValidationMetadata(metadata as unknown as Metadata);
    Object.defineProperty(type, SCHEMA, { value: schemaOfReceiver, configurable: true });
  };
}

function schemaOfReceiver(this: Class): unknown {
  return schemaOf(this);
}

function checkOptions(place: string, options: unknown): void {
  if (!isPlainObject(options)) throw new TypeError(`${place}: @Param takes a description or an object of options.`);
  for (const [key, value] of Object.entries(options)) {
    if (!Object.hasOwn(CHECKS, key)) {
      throw new TypeError(`${place}: @Param has no option "${key}". Use ${Object.keys(CHECKS).join(', ')}.`);
    }
    const [test, expected] = CHECKS[key as keyof ParamOptions];
    if (value !== undefined && !test(value)) throw new TypeError(`${place}: @Param's ${key} must be ${expected}.`);
  }
}
