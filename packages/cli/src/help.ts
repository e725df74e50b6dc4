import type { Command } from './commands/command.js';
import { MEANINGS } from './exit-codes.js';
import { OPTIONS, type Option, type OptionName } from './options.js';
import { indent, table } from './terminal/layout.js';

export const COMMON_OPTIONS = ['json', 'help', 'version'] as const;

export const usageOf = ({ name, operands }: Command): string => [name, ...operands].join(' ');

function optionLines(names: readonly OptionName[]): string[] {
  const rows = [...names, ...COMMON_OPTIONS].map((name) => {
    const { value, short, help }: Option = OPTIONS[name];
    return [[short && `-${short},`, `--${name}`, value].filter(Boolean).join(' '), help];
  });
  return ['Options:', ...indent(table(rows))];
}

export function helpFor(command: Command): string[] {
  return [`Usage: countersign ${usageOf(command)} [options]`, '', command.summary, '', ...optionLines(command.options)];
}

export function overviewOf(commands: readonly Command[]): string[] {
  return [
    'Usage: countersign COMMAND [options]',
    '',
    'Commands:',
    ...indent(table(commands.map((command) => [usageOf(command), command.summary]))),
    '',
    ...optionLines(['app']),
    '',
    'Exit codes:',
    ...indent(table(Object.entries(MEANINGS))),
    '',
    'Each command has its own --help.',
  ];
}
