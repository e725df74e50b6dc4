import {
  getMetadataStorage,
  IsString,
  ValidationTypes,
  type ValidationArguments,
  type ValidatorConstraintInterface,
} from 'class-validator';
import { BUILT_INS, enumValues, type BuiltIn } from './built-in-rules.js';
import type { Class, Injected, Metadata, Rule } from './types.js';

type Constraint = ReturnType<ReturnType<typeof getMetadataStorage>['getTargetValidatorConstraints']>[number];
type Message = Metadata['message'] | undefined;

const WITHHELD = 'the value';

let wrapperName: string | undefined;

/** The name of the class that class-validator wraps its own rules in, which a minifier may have changed. */
function builtInWrapperName(): string {
  if (wrapperName !== undefined) return wrapperName;
  class Probe {}
  IsString()(Probe.prototype, 'field');
  const [metadata] = getMetadataStorage().getTargetValidationMetadatas(Probe, '', false, false);
  return (wrapperName = metadata!.constraintCls.name);
}

export function rulesOf(metadata: Metadata): Rule[] {
  if (metadata.type !== ValidationTypes.CUSTOM_VALIDATION && metadata.type !== ValidationTypes.IS_DEFINED) return [];
  const constraints = getMetadataStorage().getTargetValidatorConstraints(metadata.constraintCls);
  if (constraints.length === 0) {
    throw new TypeError(
      `${(metadata.target as Class).name}.${metadata.propertyName}: its rule ${metadata.constraintCls?.name} ` +
        'would never run. Add @ValidatorConstraint() to that class.',
    );
  }
  return constraints.map((constraint) => {
    const builtIn = constraint.target.name === builtInWrapperName() && BUILT_INS.get(constraint.name);
    return builtIn ? builtInRule(metadata, constraint, builtIn) : customRule(metadata, constraint);
  });
}

/** `@Param({ enum })`, which applies to the elements of an array. */
export function enumRule(source: object): Rule {
  const values = enumValues(source);
  const message = (): string => BUILT_INS.get('isIn')!.message!([values] as never);
  const test = (value: unknown): boolean => values.includes(value);
  return { name: 'isIn', isBuiltIn: true, each: true, constraints: [values], test, message, sentence: message };
}

const mustBeInteger = (): string => 'must be an integer';

export const INTEGER_RULE: Rule = {
  name: 'isInt',
  isBuiltIn: true,
  each: true,
  constraints: [],
  test: Number.isInteger,
  message: mustBeInteger,
  sentence: mustBeInteger,
};

function common(metadata: Metadata, { name }: Constraint): Pick<Rule, 'name' | 'each' | 'constraints' | 'condition'> {
  return { name, each: metadata.each === true, constraints: metadata.constraints, condition: metadata.validateIf };
}

function builtInRule(metadata: Metadata, constraint: Constraint, builtIn: BuiltIn): Rule {
  const validator = new (constraint.target as new () => Required<ValidatorConstraintInterface>)();
  const constraints = metadata.constraints ?? [];
  const { also } = builtIn;
  const fits = (value: unknown): boolean => also?.(value as never, constraints as never) ?? true;
  const sentence = (): string => {
    if (builtIn.message) return builtIn.message(constraints as never);
    const args = { value: WITHHELD, constraints, targetName: '', object: {}, property: metadata.propertyName };
    const template = validator.defaultMessage(args);
    const unsaid = template.includes('$constraint') ? '' : settingsOf(constraints);
    return render(template, args) + unsaid;
  };
  return {
    ...common(metadata, constraint),
    constraints,
    isBuiltIn: true,
    sentence,
    message: (args) => render(metadata.message, args) || sentence(),
    test(value, args) {
      try {
        const answer = validator.validate(value, args);
        if (answer === true) return !also || fits(value);
        // An application's async rule can bear a built-in name, and its promise is not yet a yes.
        if (typeof answer === 'object' && answer)
          return Promise.resolve(answer).then((passed) => passed && fits(value));
        return answer && fits(value);
      } catch {
        // Some throw on odd input: maxDecimalPlaces on 1e-7, and the byte counters on a lone surrogate.
        return false;
      }
    },
  };
}

// `constraint.instance` is read for each use, because it asks the container that `useContainer` may set later.
function customRule(metadata: Metadata, constraint: Constraint): Rule {
  const sentence = (): string => `must pass the ${constraint.name || 'custom'} check`;
  const instanceIn = (injected?: Injected): ValidatorConstraintInterface =>
    (injected?.get(constraint.target) as ValidatorConstraintInterface | undefined) ?? constraint.instance;
  return {
    ...common(metadata, constraint),
    type: constraint.target as Class,
    isBuiltIn: false,
    sentence,
    message: (args, injected) =>
      render(metadata.message || ((shown) => instanceIn(injected).defaultMessage?.(shown) ?? ''), args) || sentence(),
    test: (value, args, injected) => instanceIn(injected).validate(value, args),
  };
}

/** Such as the locale of a postal code, which class-validator's message leaves out. */
function settingsOf(constraints: readonly unknown[]): string {
  const written = constraints.map((setting) => JSON.stringify(setting, (_, value: unknown) => regExpAsText(value)));
  const given = written.filter((setting) => setting !== undefined && setting !== '{}' && setting !== 'null');
  return given.length > 0 ? ` (${given.join(', ')})` : '';
}

const regExpAsText = (value: unknown): unknown => (value instanceof RegExp ? String(value) : value);

/** Fills in a message. The value is withheld, because issues are logged and it may be sensitive. */
function render(message: Message, args: ValidationArguments): string {
  const tokens: Record<string, unknown> = { $value: WITHHELD, $property: args.property, $target: args.targetName };
  args.constraints?.forEach((constraint, index) => (tokens[`$constraint${index + 1}`] = constraint));
  const fill = (token: string): string => (token in tokens ? [tokens[token]].flat().map(String).join(', ') : token);
  try {
    const object = Object.create(args.object, { [args.property]: { value: WITHHELD } }) as object;
    const template = typeof message === 'function' ? message({ ...args, value: WITHHELD, object }) : (message ?? '');
    return template
      .replace(/^(each value in )?\$property /, '')
      .replace(/\$(value|property|target|constraint\d+)/g, fill);
  } catch {
    // The message needed the real value. The caller has a plainer one.
    return '';
  }
}
