// Reads a route's path in the syntaxes of Express 4, Express 5 and Fastify.
import * as nest from '@nestjs/common';

export interface PathParameter {
  /** Its key in `request.params`. */
  readonly key: string;
  /** From `:id(\d+)`. The router would not match any other value. */
  readonly pattern?: RegExp | undefined;
  /** A wildcard takes the rest of the path. Express 5 gives that as a list of segments. */
  readonly rest?: 'text' | 'segments' | undefined;
  readonly isUnnamed?: boolean;
}

type Token = string | PathParameter;

/** One way to write a URL for a route. A path with an optional part has two. */
export interface PathForm {
  /** The path as the router has it. */
  readonly path: string;
  readonly tokens: readonly Token[];
  readonly parameters: readonly PathParameter[];
}

/**
 * What Express calls a wildcard with no name. Nest 10, which lacks this export, has Express 4. The app's adapter is not
 * asked, because a worker process has none.
 */
export const DEFAULT_WILDCARD_KEY = 'IntrinsicException' in nest ? 'path' : '0';

const TOKEN = new RegExp(
  [
    /\\(?<escaped>.)|:(?<colon>:)/,
    /(?<slash>\/?):(?<key>[\w$]+)(?:\((?<pattern>(?:\\.|[^()\\]|\([^()]*\))+)\))?(?<repeat>[?*+])?/,
    /(?<wildcard>\*(?<name>[\w$]*)|\(\.\*\))/,
    /./,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** `wildcardKey` is for a wildcard with no name, which each router calls something else. The fullest form is first. */
export function formsOf(path: string, wildcardKey: string): PathForm[] {
  // One entry for each `{` that is open: all the ways to write what has been read of that group.
  const groups: Token[][][] = [[[]]];
  const append = (...endings: Token[][]): void => {
    const starts = groups.pop()!;
    groups.push(starts.flatMap((start) => endings.map((ending) => [...start, ...ending])));
  };
  for (const { 0: text, groups: found = {} } of path.matchAll(TOKEN)) {
    const { escaped, colon, slash = '', key, pattern, repeat, wildcard, name } = found;
    if (key) {
      const rest = repeat === '*' || repeat === '+' ? 'text' : undefined;
      const tokens = [slash, { key, rest, pattern: pattern ? new RegExp(`^(?:${pattern})$`) : undefined } as const];
      append(tokens, ...(repeat === '?' || repeat === '*' ? [[]] : []));
    } else if (wildcard) {
      append([
        { key: name || wildcardKey, isUnnamed: !name, rest: name || wildcardKey === 'path' ? 'segments' : 'text' },
      ]);
    } else if (text === '{') groups.push([[]]);
    else if (text === '}' && groups.length > 1) append(...groups.pop()!, []);
    else append([escaped ?? colon ?? text]);
  }
  return groups[0]!.map((tokens) => ({ path, tokens, parameters: tokens.filter((one) => typeof one !== 'string') }));
}

/** The form with exactly these parameters or, failing that, the first that has room for them. */
export function formFor(forms: readonly PathForm[], keys: readonly string[]): PathForm | undefined {
  const roomy = forms.filter(({ parameters }) => keys.every((key) => parameters.some((one) => one.key === key)));
  return roomy.find(({ parameters }) => parameters.length === keys.length) ?? roomy[0];
}

export const pathKeysOf = (forms: readonly PathForm[] = []): string[] => [
  ...new Set(forms.flatMap(({ parameters }) => parameters.map(({ key }) => key))),
];

export const isAlwaysInPath = (forms: readonly PathForm[], key: string): boolean =>
  forms.every(({ parameters }) => parameters.some((one) => one.key === key));
