import { dirname, relative, sep } from 'node:path';
import type { FORMAT } from '@countersign/decorators/internal';
import type { ListedClass } from './class-list.js';
import type { Import } from './find-exports.js';
import type { ImportStyle } from './import-style.js';

const HEADER = '// Written by "countersign types". Do not edit it: run that command again.';
// Only its type is imported, because the command must load without class-validator.
const WRITTEN_FORMAT: typeof FORMAT = 1;

export const isOutput = (text: string): boolean => text.includes(HEADER);

/** Passes over what git and a formatter do to it: line ends, and the quotes and semicolons of imports. */
export function isSameOutput(one: string, other: string): boolean {
  const plain = (text: string): string =>
    text.replaceAll('\r\n', '\n').replace(/^import .*|;$/gm, (part) => part.replace(/["';]/g, ''));
  return plain(one) === plain(other);
}

/** A module that loads the types when it is imported. Each field has a line of its own, for a readable diff. */
export function printTypes(classes: readonly ListedClass[], out: string, style: ImportStyle): string {
  const modules = new Map<string, string>();
  const expressionOf = (from: Import): string => {
    const path = 'package' in from ? from.package : pathFrom(out, from.file, style);
    if (!modules.has(path)) modules.set(path, aliasOf(path, [...modules.values()]));
    return `${modules.get(path)}${isName(from.name) ? `.${from.name}` : `[${JSON.stringify(from.name)}]`}`;
  };
  const entries = classes.flatMap(({ key, from, mentions, written: { fields, methods, hasUnknownParent } }) =>
    block(`${keyOf(key)}: {`, '},', [
      ...(from ? [`imported: () => ${expressionOf(from)},`] : block('mentions: [', '],', mentions.map(itemOf))),
      ...(hasUnknownParent ? ['hasUnknownParent: true,'] : []),
      ...(fields ? block('fields: {', '},', Object.entries(fields).map(memberOf)) : []),
      ...(methods ? block('methods: {', '},', Object.entries(methods).flatMap(methodOf)) : []),
    ]),
  );
  return [
    HEADER,
    '/* eslint-disable */',
    "import { loadTypes } from '@countersign/decorators';",
    ...[...modules].map(([path, alias]) => `import * as ${alias} from '${path.replace(/['\\]/g, '\\$&')}';`),
    '',
    '// prettier-ignore',
    ...block('loadTypes({', '});', [`format: ${WRITTEN_FORMAT},`, ...block('classes: {', '},', entries)]),
    '',
  ].join('\n');
}

function pathFrom(out: string, file: string, style: ImportStyle): string {
  const path = relative(dirname(out), file).replaceAll(sep, '/');
  const ending = (whole: string, kind: string): string => {
    if (style === 'ts') return whole;
    return style === 'bare' && !kind ? '' : `.${kind}js`;
  };
  return `${path.startsWith('../') ? '' : './'}${path.replace(/\.([cm]?)tsx?$/, ending)}`;
}

/** From the file's name and not its position, so that a new file changes no other line. */
function aliasOf(path: string, taken: readonly string[]): string {
  const name = path.slice(path.lastIndexOf('/') + 1).replace(/\.[cm]?[jt]sx?$/, '');
  const base = `$${name.replace(/\W/g, '_')}`;
  let alias = base;
  for (let count = 2; taken.includes(alias); count += 1) alias = `${base}_${count}`;
  return alias;
}

function block(open: string, close: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [open, ...lines.map((line) => `  ${line}`), close] : [open + close];
}

const isName = (text: string): boolean => /^[A-Za-z_$][\w$]*$/.test(text);
const itemOf = (value: unknown): string => `${literalOf(value)},`;
const memberOf = ([key, value]: [string, unknown]): string => `${keyOf(key)}: ${itemOf(value)}`;
const methodOf = ([key, parameters]: [string, readonly unknown[]]): string[] =>
  block(`${keyOf(key)}: [`, '],', parameters.map(itemOf));

function keyOf(key: string): string {
  // Written plainly, it would set the object's prototype.
  if (key === '__proto__') return '["__proto__"]';
  return isName(key) ? key : JSON.stringify(key);
}

function literalOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literalOf).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const members = Object.entries(value).flatMap(([key, item]) =>
    item === undefined ? [] : `${keyOf(key)}: ${literalOf(item)}`,
  );
  return members.length > 0 ? `{ ${members.join(', ')} }` : '{}';
}
