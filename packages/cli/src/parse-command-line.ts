import { parseArgs } from 'node:util';
import { messageOf, nearestName } from '@countersign/core/internal';
import type { Command } from './commands/command.js';
import { COMMANDS } from './commands/index.js';
import { UsageError } from './exit-codes.js';
import { COMMON_OPTIONS, helpFor, overviewOf, usageOf } from './help.js';
import { OPTIONS, type Option, type OptionName, type Values } from './options.js';

type CommandLine =
  | { readonly kind: 'help'; readonly lines: readonly string[] }
  | { readonly kind: 'version' }
  | { readonly kind: 'run'; readonly command: Command; readonly operands: string[]; readonly values: Values };

const CONFIG = Object.fromEntries(
  Object.entries<Option>(OPTIONS).map(([name, { value, multiple = false, short }]) => [
    name,
    { type: value ? ('string' as const) : ('boolean' as const), multiple, ...(short && { short }) },
  ]),
);

export function parseCommandLine(args: string[]): CommandLine {
  const { values, positionals, given } = split(args);
  if (values.version) return { kind: 'version' };
  const isHelp = values.help === true || positionals[0] === 'help';
  const words = positionals[0] === 'help' ? positionals.slice(1) : positionals;
  const command = COMMANDS.find(({ name }) => name.split(' ').every((word, i) => word === words[i]));
  if (!command) {
    const group = COMMANDS.filter(({ name }) => words.length === 0 || name.startsWith(`${words[0]} `));
    if (isHelp && group.length > 0) return { kind: 'help', lines: overviewOf(group) };
    throw noSuchCommand(words, group);
  }
  if (isHelp) return { kind: 'help', lines: helpFor(command) };
  const operands = words.slice(command.name.split(' ').length);
  const problem = optionProblem(command, given, values) ?? operandProblem(command, operands);
  if (problem) throw new UsageError(`${problem} See countersign ${command.name} --help.`);
  return { kind: 'run', command, operands, values };
}

function split(args: string[]): { values: Values; positionals: string[]; given: OptionName[] } {
  try {
    const { values, positionals, tokens } = parseArgs({ args, options: CONFIG, allowPositionals: true, tokens: true });
    const given = tokens.flatMap((token) => (token.kind === 'option' ? [token.name as OptionName] : []));
    return { values, positionals, given };
  } catch (error) {
    const unknown = /^Unknown option '(.*?)'/.exec(messageOf(error))?.[1];
    throw new UsageError(`${unknown ? `There is no option ${unknown}.` : messageOf(error)} See countersign --help.`);
  }
}

function noSuchCommand(words: readonly string[], group: readonly Command[]): UsageError {
  const listed = (group.length > 0 ? group : COMMANDS).map(({ name }) => name);
  const typed = words.slice(0, group.length > 0 ? 2 : 1).join(' ');
  const nearest = words.length > (group.length > 0 ? 1 : 0) && nearestName(typed, listed);
  const problem = typed ? `There is no command "${typed}".` : 'Name a command.';
  const fix = nearest ? `Did you mean "${nearest}"?` : `Choose from: ${listed.join(', ')}.`;
  return new UsageError(`${problem} ${fix} See countersign --help.`);
}

function optionProblem(command: Command, given: readonly OptionName[], values: Values): string | undefined {
  const allowed: readonly OptionName[] = [...command.options, ...COMMON_OPTIONS];
  for (const [i, name] of given.entries()) {
    if (!allowed.includes(name)) return `${command.name} does not take --${name}.`;
    // The last would win in silence, and it may be the name under which a decision is recorded.
    if (typeof values[name] === 'string' && given.indexOf(name) < i) return `--${name} is given twice.`;
    if ([values[name]].flat().includes('')) return `--${name} is empty.`;
  }
  return undefined;
}

function operandProblem(command: Command, operands: readonly string[]): string | undefined {
  const missing = command.operands.slice(operands.length).find((operand) => !operand.startsWith('['));
  if (missing) return `${missing} is missing: countersign ${usageOf(command)}.`;
  const extra = operands[command.operands.length];
  return extra === undefined ? undefined : `${JSON.stringify(extra)} is one argument too many.`;
}
