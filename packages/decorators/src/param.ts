import { checkOptions, is, isPlainObject, SCHEMA, type OptionRules } from '@countersign/core/internal';
import { getMetadataStorage } from 'class-validator';
import { requireParentheses, siteOf } from './decorator-site.js';
import { PARAM, type Class, type Metadata, type ParamOptions } from './model/types.js';
import { declareParameter, type ParameterOptions } from './parameters/parameters-of.js';
import { schemaOf } from './schema-of.js';

const RULES: OptionRules<ParamOptions> = {
  description: is.text,
  type: [(value) => typeof value === 'function' || Array.isArray(value), 'a type, such as String or () => [Item]'],
  optional: is.flag,
  nullable: is.flag,
  sensitive: is.flag,
  enum: [(value) => Object.keys(Object(value) as object).length > 0 && typeof value === 'object', 'a list or an enum'],
  examples: is.list,
};

const PARAMETER_RULES: OptionRules<ParameterOptions> = { ...RULES, name: is.nonEmptyText };

/** Makes a property, or a method's parameter, an argument. Takes its description, or options. */
export function Param(descriptionOrOptions?: string | ParameterOptions): PropertyDecorator & ParameterDecorator;
export function Param(...args: unknown[]): PropertyDecorator & ParameterDecorator {
  requireParentheses('Param', args);
  const [given = {}] = args;
  const options = typeof given === 'string' ? { description: given } : given;
  return (...target: unknown[]): void => {
    const { kind, prototype, member, place } = siteOf('Param', target);
    const isParameter = kind === 'parameter' && member !== undefined && typeof target[0] !== 'function';
    if (!isParameter && (kind !== 'field' || typeof member !== 'string')) {
      throw new TypeError(
        `${place}: @Param decorates instance properties with a text name, and the parameters of instance methods, ` +
          `not this ${kind}. Make the argument a property of the tool class or of a DTO.`,
      );
    }
    if (!isPlainObject(options)) throw new TypeError(`${place}: @Param takes a description or an object of options.`);
    if (isParameter) {
      checkOptions(`${place}: @Param`, options, PARAMETER_RULES);
      return declareParameter(prototype, member, target[2] as number, options);
    }
    checkOptions(`${place}: @Param`, options, RULES);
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
