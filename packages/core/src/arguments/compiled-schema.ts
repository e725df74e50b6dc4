import type { ErrorObject, ValidateFunction } from 'ajv/dist/2020.js';
import { messageOf } from '../errors.js';
import { isObject, type JsonSchema, type JsonValue } from '../json.js';
import { compilePattern, createAjv } from './create-ajv.js';
import { extractRules, type Rule } from './extract-rules.js';
import { MAX_INTEGER } from './numbers.js';

export function typeOf(value: JsonValue): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

/** True when a rule's own `type`, or else its `enum`, has room for this kind of value. */
export function allowsType({ type, enum: allowed }: Rule, value: JsonValue): boolean {
  const kind = typeOf(value);
  const isInteger = Number.isInteger(value) && Math.abs(value as number) < MAX_INTEGER;
  if (type) return type.includes(kind) || (isInteger && type.includes('integer'));
  return allowed?.some((entry) => typeOf(entry) === kind) ?? true;
}

export function compileSchema(schema: JsonSchema): CompiledSchema {
  try {
    return new CompiledSchema(schema);
  } catch (cause) {
    throw new TypeError(`This JSON Schema cannot be compiled: ${messageOf(cause)}`, { cause });
  }
}

/** Ajv decides whether a value fits a rule. The whole is compiled at once, a part when a repair or an issue needs it. */
export class CompiledSchema {
  readonly root: Rule;
  readonly #targets: ReadonlyMap<string, Rule>;
  readonly #ajv = createAjv();
  readonly #checks = new Map<Rule, ValidateFunction>();
  readonly #verdicts = new Map<Rule, Map<JsonValue, boolean>>();
  readonly #patterns = new Map<string, RegExp>();

  constructor(schema: JsonSchema) {
    const { root, targets, hasUnevaluated } = extractRules(schema);
    this.root = root;
    this.#targets = targets;
    // Only Ajv's own $ref passes on which members were evaluated.
    if (hasUnevaluated) for (const [name, target] of targets) this.#ajv.addSchema(target, name);
    else this.#rememberRefs();
    for (const rule of [root, ...targets.values()]) this.#checkOf(rule);
  }

  fits(rule: Rule, value: JsonValue): boolean {
    return this.errorOf(rule, value) === undefined;
  }

  /** The outermost reason why a value does not fit. */
  errorOf(rule: Rule, value: JsonValue): ErrorObject | undefined {
    const check = this.#checkOf(rule);
    try {
      if (check(value)) return undefined;
    } finally {
      if (this.#verdicts.size > 0) this.#verdicts.clear();
    }
    const error = check.errors?.at(-1) ?? { keyword: '', instancePath: '', schemaPath: '', params: {} };
    // Errors hold the data, which must not outlive the call.
    check.errors = null;
    return error;
  }

  /** The other rules that always apply to the same value. */
  partsOf({ $ref, allOf = [] }: Rule): readonly Rule[] {
    const target = $ref && this.#targets.get($ref);
    return target ? [target, ...allOf] : allOf;
  }

  /** A rule with its parts, and theirs. */
  flatten(rule: Rule, found = new Set<Rule>()): Rule[] {
    found.add(rule);
    for (const part of this.partsOf(rule)) if (!found.has(part)) this.flatten(part, found);
    return [...found];
  }

  /** The rules that apply because of what the value holds. */
  conditionalsOf(rule: Rule, value: JsonValue): Rule[] {
    const chosen = rule.if && (rule.then ?? rule.else) && (this.fits(rule.if, value) ? rule.then : rule.else);
    const dependent = Object.entries(rule.dependentSchemas ?? {})
      .filter(([key]) => isObject(value) && Object.hasOwn(value, key))
      .map(([, inner]) => inner);
    return chosen ? [chosen, ...dependent] : dependent;
  }

  /** The rules for one member of an object or an array; `false` when there must be no such member. */
  membersOf(rule: Rule, key: string | number): Rule[] | false {
    if (typeof key === 'number') {
      const item = rule.prefixItems?.[key] ?? rule.items;
      return item === undefined ? [] : item && [item];
    }
    const declared = fieldOf(rule, key);
    const found = declared ? [declared] : [];
    for (const [pattern, inner] of Object.entries(rule.patternProperties ?? {})) {
      if (!this.#patterns.has(pattern)) this.#patterns.set(pattern, compilePattern(pattern));
      if (this.#patterns.get(pattern)?.test(key)) found.push(inner);
    }
    const { additionalProperties: other } = rule;
    return found.length > 0 || other === undefined ? found : other && [other];
  }

  /** Each branch of a recursive union reaches the same objects. Checking them afresh takes exponential time. */
  #rememberRefs(): void {
    const compile = (name: string) => (value: JsonValue) => this.#fitsTarget(this.#targets.get(name) as Rule, value);
    this.#ajv.removeKeyword('$ref').addKeyword({ keyword: '$ref', errors: false, compile });
  }

  #fitsTarget(target: Rule, value: JsonValue): boolean {
    const isContainer = typeof value === 'object' && value !== null;
    if (isContainer && !this.#verdicts.has(target)) this.#verdicts.set(target, new Map());
    const verdicts = isContainer ? this.#verdicts.get(target) : undefined;
    const check = this.#checkOf(target);
    const verdict = verdicts?.get(value) ?? check(value);
    check.errors = null;
    verdicts?.set(value, verdict);
    return verdict;
  }

  #checkOf(rule: Rule): ValidateFunction {
    let check = this.#checks.get(rule);
    if (!check) this.#checks.set(rule, (check = this.#ajv.compile(rule)));
    return check;
  }
}

export function fieldOf({ properties }: Rule, key: string): Rule | undefined {
  return properties && Object.hasOwn(properties, key) ? properties[key] : undefined;
}

export function entriesOf(value: JsonValue): Iterable<[string | number, JsonValue]> {
  if (Array.isArray(value)) return value.entries();
  return typeof value === 'object' && value !== null ? Object.entries(value) : [];
}
