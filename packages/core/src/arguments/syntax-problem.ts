import { closingQuote, type Scan } from './scan-json.js';

type Signs = readonly (readonly [sign: RegExp, cause: string])[];

interface Cause {
  readonly at: number;
  readonly cause: string;
}

const GENERAL = 'use double quotes, escape quotes inside strings, and put a comma between members';
const COMMA_IN_NUMBER = 'put no comma inside a number, and use "." as the decimal point';
const MAX_SIGN_CHARS = 80;

/** What may stand between two strings. It stops at a comma that nothing follows. */
const TOKEN =
  /[ \t\r\n]+|[{}[\]:]|,(?![ \t\r\n]*[}\]])|-?(?:0|[1-9]\d*)(?![\dxX_])(?:\.\d+)?(?:[eE][+-]?\d+)?|(?:true|false|null)\b/y;
const ESCAPE_OR_CONTROL = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})|(\\|[^ -\uffff])/g;

const OUTSIDE_STRINGS: Signs = [
  [/^,/, 'remove the trailing comma'],
  [/^(?:\/[/*]|#)/, 'remove the comment'],
  [/^['`]/, 'use double quotes, not single quotes or backticks'],
  [/^[“”„‘’«»＂]/, 'use straight double quotes, not typographic ones'],
  [/^[\p{L}_$][\p{L}\p{N}_$-]*\s*:/u, 'put the key in double quotes'],
  [/^[+-]?(?:nan|inf|infinity)\b/i, 'JSON has no NaN or Infinity; send a finite number'],
  [/^(?:true|false|null|none|nil|undefined)\b/i, 'the only bare words are true, false and null, in lower case'],
  [/^[\s\p{C}]/u, 'remove the invisible character, such as a no-break space, a byte-order mark or a NUL'],
  [/^(?![0-9])\p{Nd}/u, 'write numbers with the digits 0-9'],
  [/^[\uff01-\uff5e]/, 'use ASCII punctuation, not full-width'],
  [/^[+−–.-]?\d/, 'write the number as a plain decimal, such as 7, -7 or 0.5, or quote it if it is an id'],
];

const INSIDE_STRINGS: Signs = [
  [/^\\/, 'write a backslash in a string as \\\\, and escape no single quote'],
  [/^[\r\n]/, 'write a line break in a string as \\n'],
  [/^/, 'escape a tab or another control character in a string, as \\t or \\u0000'],
];

/** Why `JSON.parse` refused the text. The engine's own message quotes the text, so only its position is used. */
export function syntaxProblem(text: string, { firstEnd, unfinished }: Scan, error: unknown): string {
  const reported = / JSON at position (\d+)(?: \(line \d+ column \d+\))?$/.exec((error as Error).message)?.[1];
  const position = reported === undefined ? undefined : Number(reported);
  if (text === '') return 'empty; send a JSON object, {} if there are no arguments';
  if (/^\ufffd{0,2}\0?[{[]\0/.test(text)) return 'not valid JSON; it is UTF-16 that was read as UTF-8, so send UTF-8';

  const found = firstCause(text);
  const isFirst = found !== undefined && found.at <= (position ?? Infinity);
  if (isFirst && found.at < (firstEnd ?? Infinity))
    return `not valid JSON at character ${found.at + 1}; ${found.cause}`;
  if (firstEnd !== undefined && position !== undefined && position >= firstEnd) {
    return 'more text follows the JSON; send exactly one JSON object per call';
  }
  if (unfinished && (position === undefined || position >= text.length)) {
    return 'the JSON is cut off; send the whole object, shorter if need be';
  }
  if (position === undefined) return `not valid JSON; ${GENERAL}`;
  const splitsNumber = position >= 2 && /^\d,\d$/.test(text.slice(position - 2, position + 1));
  return `not valid JSON at character ${position + 1}; ${splitsNumber ? COMMA_IN_NUMBER : GENERAL}`;
}

/** The first thing that is not a JSON token, if it is a habit from another notation. */
function firstCause(text: string): Cause | undefined {
  const name = (signs: Signs, at: number): Cause | undefined => {
    const rest = text.slice(at, at + MAX_SIGN_CHARS);
    const cause = signs.find(([sign]) => sign.test(rest))?.[1];
    return cause === undefined ? undefined : { at, cause };
  };
  for (let at = 0; at < text.length;) {
    if (text[at] === '"') {
      const end = closingQuote(text, at);
      if (end === -1) return undefined;
      for (const match of text.slice(at, end + 1).matchAll(ESCAPE_OR_CONTROL)) {
        if (match[1] !== undefined) return name(INSIDE_STRINGS, at + match.index);
      }
      at = end + 1;
    } else {
      TOKEN.lastIndex = at;
      if (!TOKEN.test(text)) return name(OUTSIDE_STRINGS, at);
      at = TOKEN.lastIndex;
    }
  }
  return undefined;
}
