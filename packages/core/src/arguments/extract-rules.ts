import { isObject, type JsonSchema, type JsonValue } from '../json.js';
import { isDraft7, KEYWORDS } from '../schema/keywords.js';
import { createRefResolver } from '../schema/resolve-refs.js';
import { subschemasOf, type Schema } from '../schema/walk.js';

/** A schema in one dialect, 2020-12, with only the keywords that assert. `const` is a one-item `enum`. */
export interface Rule {
  readonly $ref?: string;
  readonly type?: readonly string[];
  readonly enum?: readonly JsonValue[];
  readonly maxLength?: number;
  readonly pattern?: string;
  readonly format?: string;
  readonly properties?: Readonly<Record<string, Rule>>;
  readonly patternProperties?: Readonly<Record<string, Rule>>;
  readonly additionalProperties?: Rule | false;
  readonly required?: readonly string[];
  readonly dependentSchemas?: Readonly<Record<string, Rule>>;
  readonly prefixItems?: readonly Rule[];
  readonly items?: Rule | false;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly allOf?: readonly Rule[];
  readonly anyOf?: readonly Rule[];
  readonly oneOf?: readonly Rule[];
  readonly not?: Rule;
  readonly if?: Rule;
  readonly then?: Rule;
  readonly else?: Rule;
}

export interface Rules {
  readonly root: Rule;
  /** By the name that `$ref` now holds. */
  readonly targets: ReadonlyMap<string, Rule>;
  readonly hasUnevaluated: boolean;
}

/** These keep `false` as it is, so that Ajv names the key or the length at fault. */
const LEFTOVERS = new Set(['additionalProperties', 'unevaluatedProperties', 'items', 'unevaluatedItems']);
const AFTER_DRAFT_7 = [...KEYWORDS.keys()].filter((keyword) => KEYWORDS.get(keyword)!.isAfterDraft7);

/** Rewrites a schema so that any part of it compiles alone. `$id`, `$async` and unknown keywords are left behind. */
export function extractRules(document: JsonSchema): Rules {
  const isOld = isDraft7(document);
  const resolve = createRefResolver(document);
  const names = new Map<unknown, string>();
  const targets = new Map<string, Rule>();
  let hasUnevaluated = false;

  function refTo(target: unknown): Rule {
    const known = names.get(target);
    if (known) return { $ref: known };
    const name = `rule${names.size}`;
    names.set(target, name);
    targets.set(name, extract(target, '$ref'));
    return { $ref: name };
  }

  function extractKeyword(keyword: string, value: unknown): unknown {
    const { holds, validates } = KEYWORDS.get(keyword) ?? {};
    if (!validates) return undefined;
    if (holds === 'schema') return LEFTOVERS.has(keyword) && value === false ? value : extract(value, keyword);
    if (holds === 'schemas') {
      if (!Array.isArray(value)) throw new Error(`"${keyword}" must be an array of schemas.`);
      return value.map((item) => extract(item, keyword));
    }
    if (holds !== 'named schemas') return value;
    if (!isObject(value)) throw new Error(`"${keyword}" must be an object of schemas.`);
    const members = Object.entries(value).map(([key, item]) => [key, extract(item, key)] as const);
    // Tags go first: otherwise each wrong branch of a recursive union checks all that lies beneath it.
    return Object.fromEntries(members.sort(([, a], [, b]) => Number(!a.enum) - Number(!b.enum)));
  }

  function extract(schema: unknown, place: string): Rule {
    if (typeof schema === 'boolean') return schema ? {} : { enum: [] };
    if (!isObject(schema)) throw new Error(`"${place}" must hold a schema: an object, true or false.`);
    const rule: Schema = {};
    for (const [keyword, value] of Object.entries(modernize(schema, isOld))) {
      const kept = value === undefined ? undefined : extractKeyword(keyword, value);
      if (kept !== undefined) rule[keyword] = kept;
    }
    for (const keyword of ['$ref', '$dynamicRef'] as const) {
      if (schema[keyword] === undefined) continue;
      const ref = refTo(resolve(schema, keyword, schema[keyword]));
      if (rule.$ref) rule.allOf = [rule.allOf ?? [], ref].flat();
      else rule.$ref = ref.$ref;
    }
    hasUnevaluated ||= 'unevaluatedProperties' in rule || 'unevaluatedItems' in rule;
    return rule;
  }

  const root = extract(document, 'the schema');
  refuseEndlessRefs(targets);
  return { root, targets, hasUnevaluated };
}

/** Draft 7's and OpenAPI's spellings, as 2020-12 writes them. */
function modernize(schema: Schema, isOld: boolean): Schema {
  const modern = { ...schema };
  const also = (extra: Schema): void => void (modern.allOf = [modern.allOf ?? [], extra].flat());
  if (isOld) for (const keyword of AFTER_DRAFT_7) modern[keyword] = undefined;
  if (schema.type !== undefined)
    modern.type = [...new Set([schema.type, schema.nullable === true ? 'null' : []].flat())];
  if (schema.const !== undefined && schema.enum !== undefined) also({ enum: schema.enum });
  if (schema.const !== undefined) modern.enum = [schema.const];
  if (Array.isArray(schema.items)) [modern.prefixItems, modern.items] = [schema.items, schema.additionalItems];
  for (const [key, needs] of Object.entries(isObject(schema.dependencies) ? schema.dependencies : {})) {
    const keyword = Array.isArray(needs) ? 'dependentRequired' : 'dependentSchemas';
    modern[keyword] = { ...(modern[keyword] as object), [key]: needs };
  }
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
    if (typeof schema[flag] === 'boolean') modern[flag] = schema[flag] ? schema[bound] : undefined;
  }
  return modern;
}

/** A reference that comes back to itself without entering a field would overflow the stack on the first call. */
function refuseEndlessRefs(targets: ReadonlyMap<string, Rule>): void {
  const finished = new Map<Rule, boolean>();
  function visit(rule: Rule | undefined): void {
    if (!rule || finished.get(rule)) return;
    if (finished.has(rule)) throw new Error('A $ref leads back to itself. Recur inside "properties" or "items".');
    finished.set(rule, false);
    visit(targets.get(rule.$ref ?? ''));
    subschemasOf({ ...rule }, (keyword) => KEYWORDS.get(keyword)?.describes === 'value').forEach(visit);
    finished.set(rule, true);
  }
  for (const target of targets.values()) visit(target);
}
