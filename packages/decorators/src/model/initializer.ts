import type { Class } from './types.js';

/** From the surest to be constant to the least: `20`, `Order.Asc`, `today()`. */
const KINDS = ['literal', 'named', 'call'] as const;

export type InitializerKind = (typeof KINDS)[number];

/** A comment, a string, a number, a name with its members, an operator that ends in `=`, or any other sign. */
const TOKEN =
  /\/\/.*|\/\*[^]*?\*\/|(["'`])(?:\\[^]|(?!\1)[^\\])*\1|\d[\w.]*|[\p{L}_$][\p{L}\p{N}_$.]*|[=!<>]=+|=>|\?\?|\S/gu;
/** What Istanbul puts before each initialiser when tests measure coverage. */
const COVERAGE_COUNTER = /cov_\w+\(\)\.\w\[\d+\](\[\d+\])?\+\+,/g;
const LITERAL = /^(["'\d]|`(?![^]*\$\{)|(true|false|null|void|undefined)$)/;
const NAME = /^[\p{L}_$]/u;
/** `PAGE_SIZE`, `Order.Asc` or `limits_1.PAGE_SIZE`, but not `clock.month`, nor another field. */
const CONSTANT = /^(?!this\.|super\.)([\p{L}\p{N}_$]+\.)*\p{Lu}/u;
const SIGN = /^([-+*/%!|&,:()[\]{}]|\?\?)$/;
const ENDS_OPERAND = /[\p{L}\p{N}_$"'`)\]}]$/u;
const WORD_OPERATOR = /^(new|typeof|void|in|instanceof)$/;

const depthChangeOf = (token: string): number => Number('([{'.includes(token)) - Number(')]}'.includes(token));

const tokenized = new WeakMap<Class, readonly string[]>();

/**
 * How the source of a class, without its parents, sets a property; undefined if it does not. This is no parser: what
 * it does not understand counts as a call.
 */
export function initializerOf(type: Class, property: string): InitializerKind | undefined {
  const tokens = tokensOf(type);
  const expressions = tokens
    .flatMap((_, at) => startOfValue(tokens, at, property) ?? [])
    .map((start) => expressionAt(tokens, start))
    .filter(([first]) => first !== 'void');
  if (expressions.length === 0) return undefined;
  const kinds = expressions.map(kindOf);
  if (expressions.length > 1 || constructorTouches(tokens, property)) kinds.push('call');
  return KINDS.findLast((kind) => kinds.includes(kind));
}

/** Where the value starts, if the token at `at` names the property in order to set it. */
function startOfValue(tokens: readonly string[], at: number, property: string): number | undefined {
  const [token, next] = [tokens[at]!, tokens[at + 1]];
  if (token === property || token.endsWith(`.${property}`)) {
    return next === '=' && !/^(const|let|var)$/.test(tokens[at - 1] ?? '') ? at + 2 : undefined;
  }
  if (!/^["']/.test(token) || token.slice(1, -1) !== property) return undefined;
  // Compilers lower a field to a call such as `__publicField(this, "size", 20)`.
  if (tokens[at - 2] === 'this' && next === ',') return at + 2;
  return next === ']' && tokens[at + 2] === '=' ? at + 3 : undefined;
}

/** True when the constructor does more with the property than assign it, as in `this.tags.push(today())`. */
function constructorTouches(tokens: readonly string[], property: string): boolean {
  const start = tokens.indexOf('constructor');
  let depth = 0;
  for (let at = start; start >= 0 && at < tokens.length; at++) {
    const token = tokens[at]!;
    if (`${token}.`.startsWith(`this.${property}.`) && (token !== `this.${property}` || tokens[at + 1] !== '='))
      return true;
    depth += depthChangeOf(token);
    if (depth === 0 && token === '}') break;
  }
  return false;
}

function tokensOf(type: Class): readonly string[] {
  if (!tokenized.has(type)) {
    const tokens = Function.prototype.toString.call(type).replace(COVERAGE_COUNTER, '').match(TOKEN) ?? [];
    tokenized.set(
      type,
      tokens.filter((token) => !/^\/[/*]/.test(token)),
    );
  }
  return tokenized.get(type)!;
}

function expressionAt(tokens: readonly string[], start: number): string[] {
  const expression: string[] = [];
  let depth = 0;
  for (const token of tokens.slice(start)) {
    const last = expression.at(-1) ?? '';
    // Without semicolons, a name after a whole value starts the next member.
    const isNextMember =
      NAME.test(token) && ENDS_OPERAND.test(last) && ![last, token].some((word) => WORD_OPERATOR.test(word));
    if (depth === 0 && (';,)]}'.includes(token) || isNextMember)) break;
    depth += depthChangeOf(token);
    expression.push(token);
  }
  return expression;
}

function kindOf(expression: readonly string[]): InitializerKind {
  const kinds = expression.map((token, at): InitializerKind => {
    if (/^[(`]/.test(token) && ENDS_OPERAND.test(expression[at - 1] ?? '')) return 'call';
    const isKey = NAME.test(token) && expression[at + 1] === ':';
    if (isKey || LITERAL.test(token) || SIGN.test(token)) return 'literal';
    return CONSTANT.test(token) ? 'named' : 'call';
  });
  return KINDS.findLast((kind) => kinds.includes(kind)) ?? 'call';
}
