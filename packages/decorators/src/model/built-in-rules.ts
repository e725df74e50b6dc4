import type { JsonSchema } from '@countersign/core';

/** The type of value that a rule can accept. */
export type Implied = 'string' | 'number' | 'boolean' | 'date' | 'array' | 'object';

export interface BuiltIn {
  readonly implies?: Implied;
  /** Keywords that every accepted value fits. Where they are missing, the rule is a sentence in the description. */
  readonly keywords?: (constraints: never, type: Implied | undefined) => JsonSchema | undefined;
  /** True when the keywords leave something unsaid, so that the sentence is needed as well. */
  readonly partial?: (constraints: never) => boolean;
  /** The values that the rule allows, which also give the type. */
  readonly values?: (constraints: never) => readonly unknown[];
  /** A further test, where class-validator accepts more than the keyword says. */
  readonly also?: (value: never, constraints: never) => boolean;
  /** Replaces a message of class-validator's that does not say what to send. */
  readonly message?: (constraints: never) => string;
}

type Options = Record<string, unknown> | undefined;

/** The values of a list or a TypeScript enum, without the names that a numeric enum maps back to. */
export function enumValues(source: object): unknown[] {
  if (Array.isArray(source)) return [...new Set(source)];
  const isReverse = ([key, value]: [string, unknown]): boolean => {
    const forward: unknown = typeof value === 'string' && Reflect.get(source, value);
    return typeof forward === 'number' && String(forward) === key;
  };
  return [...new Set(Object.entries(source).flatMap((entry) => (isReverse(entry) ? [] : [entry[1] as unknown])))];
}

const isPrimitive = (value: unknown): boolean =>
  value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
const listOf = (values: unknown): unknown[] | undefined =>
  Array.isArray(values) && values.length > 0 && values.every(isPrimitive) ? [...new Set(values)] : undefined;
const hasOptions = ([options]: [Options]): boolean => Object.keys(options ?? {}).length > 0;
const escape = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
const bound = (keyword: string, limit: unknown): JsonSchema => (Number.isFinite(limit) ? { [keyword]: limit } : {});

// class-validator does not count variation selectors; JSON Schema counts every code point.
const fitsLength = (value: string, max = Infinity): boolean => value.length <= max || [...value].length <= max;

/** JSON Schema patterns have no flags, and are compiled in Unicode mode. */
function patternOf([pattern, modifiers]: [RegExp | string, string?]): JsonSchema | undefined {
  const { source, flags } = typeof pattern === 'string' ? new RegExp(pattern, modifiers) : pattern;
  if (/[^dgu]/.test(flags) || (!flags.includes('u') && /\\[pP]\{|\\u\{/.test(source))) return undefined;
  try {
    return { pattern: new RegExp(source, 'u').source };
  } catch {
    return undefined;
  }
}

const oneOf = (values: (constraints: never) => readonly unknown[]): BuiltIn => ({
  values,
  keywords: (constraints) => listOf(values(constraints)) && { enum: listOf(values(constraints)) },
  message: (constraints) =>
    `must be one of: ${values(constraints)
      .map((v) => JSON.stringify(v))
      .join(', ')}`,
});
const noneOf = (values: unknown): JsonSchema | undefined => listOf(values) && { not: { enum: listOf(values) } };
const plain = (implies: Implied): BuiltIn => ({ implies, keywords: () => ({}) });
const text = (keywords: BuiltIn['keywords'], rest: BuiltIn = {}): BuiltIn => ({ implies: 'string', keywords, ...rest });
const number = (keywords: BuiltIn['keywords'], rest: BuiltIn = {}): BuiltIn => ({
  implies: 'number',
  keywords,
  ...rest,
});
const list = (keywords: BuiltIn['keywords'], rest: BuiltIn = {}): BuiltIn => ({ implies: 'array', keywords, ...rest });
const inEnglish =
  (pattern: string): BuiltIn['keywords'] =>
  ([locale = 'en-US']: [string?]) =>
    locale === 'en-US' ? { pattern } : undefined;

const TEXT_SENTENCES = `IsFirebasePushId isAscii isBIC isBase32 isBase58 isBase64 isBooleanString isBtcAddress
  isByteLength isCreditCard isCurrency isDataURI isDateString isDecimal isEAN isEthereumAddress isFullWidth isHSL
  isHalfWidth isHash isHexColor isHexadecimal isIBAN isISO31661Alpha2 isISO31661Alpha3 isISO31661Numeric
  isISO4217CurrencyCode isISO6391 isISRC isISSN isIdentityCard isIsbn isIsin isIso8601 isJson isJwt isLatLong isLocale
  isLowercase isMacAddress isMagnetURI isMilitaryTime isMimeType isMobilePhone isMongoId isMultibyte isNumberString
  isOctal isPassportNumber isPhoneNumber isPort isPostalCode isRgbColor isSemVer isSurrogatePair isTaxId isTimeZone
  isUppercase isVariableWidth`.split(/\s+/);

const PASSWORD_DEFAULTS = { minLength: 8, minLowercase: 1, minUppercase: 1, minNumbers: 1, minSymbols: 1 };

/** Every rule of class-validator, by the name that it stores. */
export const BUILT_INS: ReadonlyMap<string, BuiltIn> = new Map(
  Object.entries<BuiltIn>({
    ...Object.fromEntries(TEXT_SENTENCES.map((name) => [name, { implies: 'string' }])),

    isString: plain('string'),
    isBoolean: plain('boolean'),
    isDate: plain('date'),
    isArray: plain('array'),
    isObject: plain('object'),
    isInstance: { keywords: () => ({}) },
    isDefined: { keywords: () => ({}) },
    isEmpty: {},
    isLatitude: { keywords: (_, type) => (type === 'number' ? { minimum: -90, maximum: 90 } : undefined) },
    isLongitude: { keywords: (_, type) => (type === 'number' ? { minimum: -180, maximum: 180 } : undefined) },
    isNotEmpty: { keywords: (_, type) => (type === 'string' ? { minLength: 1 } : type && {}) },
    isNotEmptyObject: { implies: 'object' },

    equals: oneOf(([value]: [unknown]) => [value]),
    isIn: oneOf(([values]: [unknown]) => (Array.isArray(values) ? values : [])),
    isEnum: {
      ...oneOf(([source]: [object]) => enumValues(source)),
      also: (value: unknown, [source]: [object]) => enumValues(source).includes(value),
    },
    notEquals: { keywords: ([value]: [unknown]) => noneOf([value]) },
    isNotIn: { keywords: ([values]: [unknown]) => noneOf(values) },

    isInt: number(() => ({ type: 'integer' })),
    isNumber: number(([options]: [Options]) => (options?.maxDecimalPlaces === undefined ? {} : undefined), {
      message: ([options]: [Options]) =>
        options?.maxDecimalPlaces === undefined
          ? 'must be a number'
          : `must have at most ${Number(options.maxDecimalPlaces)} decimal places`,
    }),
    min: number(([limit]: [number]) => bound('minimum', limit)),
    max: number(([limit]: [number]) => bound('maximum', limit)),
    isPositive: number(() => ({ exclusiveMinimum: 0 })),
    isNegative: number(() => ({ exclusiveMaximum: 0 })),
    // class-validator truncates the divisor, so only a whole one means what the keyword means.
    isDivisibleBy: number(([by]: [number]) => (Number.isInteger(by) && by > 0 ? { multipleOf: by } : undefined)),
    minDate: { implies: 'date', message: ([limit]: [unknown]) => dateLimit('before', limit) },
    maxDate: { implies: 'date', message: ([limit]: [unknown]) => dateLimit('after', limit) },

    minLength: text(([min]: [number]) => bound('minLength', min)),
    maxLength: text(([max]: [number]) => bound('maxLength', max), {
      also: (value: string, [max]: [number]) => fitsLength(value, max),
    }),
    isLength: text(([min, max]: [number, number?]) => ({ ...bound('minLength', min), ...bound('maxLength', max) }), {
      also: (value: string, [, max]: [number, number?]) => fitsLength(value, max),
      message: ([min, max]: [number, number?]) =>
        `must be ${max === undefined ? `at least ${min}` : `${min} to ${max}`} characters long`,
    }),
    matches: text(patternOf),
    contains: text(([seed]: [string]) => ({ pattern: escape(seed) })),
    notContains: text(([seed]: [string]) => ({ not: { type: 'string', pattern: escape(seed) } })),
    isAlpha: text(inEnglish('^[A-Za-z]+$')),
    isAlphanumeric: text(inEnglish('^[0-9A-Za-z]+$')),
    isEmail: text((options: [Options]) => (hasOptions(options) ? undefined : { format: 'email' })),
    isFqdn: text((options: [Options]) => (hasOptions(options) ? undefined : { format: 'hostname' })),
    // By default it takes "example.com", which is not a URI.
    isUrl: text(([options]: [Options]) => (options?.require_protocol ? { format: 'uri' } : undefined), {
      partial: () => true,
    }),
    isUuid: text(() => ({ format: 'uuid' }), { partial: ([version]: [unknown]) => version !== undefined }),
    isIp: text(([version]: [unknown]) => (version ? { format: `ipv${Number(version)}` } : undefined)),
    isRFC3339: text(() => ({ format: 'date-time' })),
    isStrongPassword: text(undefined, {
      message: ([options]: [Options]) =>
        `must be a password with ${JSON.stringify({ ...PASSWORD_DEFAULTS, ...options })}`,
    }),

    arrayMinSize: list(([min]: [number]) => bound('minItems', min)),
    arrayMaxSize: list(([max]: [number]) => bound('maxItems', max)),
    arrayNotEmpty: list(() => ({ minItems: 1 })),
    arrayUnique: list(() => ({ uniqueItems: true }), { message: () => 'must not have the same element twice' }),
    arrayContains: list(([values]: [unknown]) => {
      const wanted = listOf(values);
      return wanted && { allOf: wanted.map((value) => ({ contains: { const: value } })) };
    }),
    arrayNotContains: list(
      ([values]: [unknown]) => listOf(values) && { not: { type: 'array', contains: { enum: listOf(values) } } },
    ),
  }),
);

/** A limit that is a function moves, so it is not written down. */
function dateLimit(side: 'before' | 'after', limit: unknown): string {
  if (typeof limit !== 'function') return `must not be ${side} ${new Date(limit as Date).toISOString()}`;
  return `must not be ${side} the ${side === 'before' ? 'earliest' : 'latest'} time allowed when the call is made`;
}
