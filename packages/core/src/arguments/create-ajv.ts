import formats from 'ajv-formats';
import { _, Ajv2020, type CodeKeywordDefinition, type FuncKeywordDefinition } from 'ajv/dist/2020.js';
import { canonicalJson } from '../json.js';
import { isMultipleOf, MAX_INTEGER } from './numbers.js';

const isContainer = (value: unknown): boolean => typeof value === 'object' && value !== null;

/**
 * Ajv's own versions call a `valueOf` key of the data, compare every pair of items, and divide in binary.
 */
const KEYWORDS: readonly (FuncKeywordDefinition & { keyword: string })[] = [
  {
    keyword: 'enum',
    schemaType: 'array',
    compile(allowed: unknown[]) {
      const scalars = new Set(allowed);
      const containers = new Set(allowed.filter(isContainer).map(canonicalJson));
      return (value) =>
        isContainer(value) ? containers.size > 0 && containers.has(canonicalJson(value)) : scalars.has(value);
    },
  },
  {
    keyword: 'uniqueItems',
    type: 'array',
    schemaType: 'boolean',
    compile: (unique: boolean) => (items: unknown[]) =>
      !unique || new Set(items.map(canonicalJson)).size === items.length,
  },
  {
    keyword: 'multipleOf',
    type: 'number',
    schemaType: 'number',
    compile(step: number) {
      if (step <= 0) throw new Error('"multipleOf" must be greater than 0.');
      return (value: number) => isMultipleOf(value, step);
    },
  },
];

/** Runs beside Ajv's own check of the type. Past the limit, a rounded id cannot be told from a round number. */
const BOUNDED_INTEGER: CodeKeywordDefinition = {
  keyword: 'type',
  type: 'number',
  code(context) {
    const types = [context.schema as unknown].flat();
    if (types.includes('integer') && !types.includes('number')) {
      context.fail(_`Math.abs(${context.data}) >= ${MAX_INTEGER}`);
    }
  },
};

/** Many published patterns have escapes such as `\_`, which the `u` flag forbids. */
export function compilePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u');
  } catch {
    return new RegExp(pattern);
  }
}

/** One for each schema, so that nothing is shared between tools and all is freed with the tool. */
export function createAjv(): Ajv2020 {
  const ajv = new Ajv2020({
    // Collecting every error takes quadratic time through $ref, and exponential time in recursive unions.
    allErrors: false,
    strict: false,
    strictNumbers: true,
    ownProperties: true,
    meta: false,
    validateSchema: false,
    addUsedSchema: false,
    logger: false,
    messages: false,
    verbose: true,
    code: { optimize: false, regExp: Object.assign((pattern: string) => compilePattern(pattern), { code: 'pattern' }) },
  });
  formats.default(ajv, { keywords: false });
  // The stock expression backtracks badly on long text.
  ajv.addFormat('url', (text) => /^(?:https?|ftp):\/\/\S+$/i.test(text) && URL.canParse(text));
  for (const definition of KEYWORDS) ajv.removeKeyword(definition.keyword).addKeyword({ ...definition, errors: false });
  return ajv.removeKeyword('type').addKeyword(BOUNDED_INTEGER);
}
