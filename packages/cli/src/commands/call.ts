import { text } from 'node:stream/consumers';
import type { CallResult } from '@countersign/loop';
import { warnOfMemory } from '../app/warn-of-memory.js';
import { EXIT_OF_CALL } from '../exit-codes.js';
import { PRINCIPAL_OPTIONS, principalOf } from '../options.js';
import { quoted, table } from '../terminal/layout.js';
import type { Command } from './command.js';

export const call: Command = {
  name: 'call',
  operands: ['NAME', '[JSON]'],
  summary: 'Call a tool, under its approval policy. With "-", the arguments come from stdin.',
  options: ['app', ...PRINCIPAL_OPTIONS, 'agent', 'key'],
  async run({ operands: [name, given = '{}'], values, terminal, signal, open }) {
    const { key, agent } = values;
    const principal = principalOf(values);
    const json = given === '-' ? await text(process.stdin) : given;
    const runtime = await open();
    const result = await runtime.call({ name: name!, arguments: json, principal, key, agent, signal });
    if (result.status === 'waiting') {
      warnOfMemory(runtime, terminal, 'this request is lost as the command ends, and nobody can approve it');
    }
    return { json: result, lines: resultLines(result), exit: EXIT_OF_CALL[result.status] };
  },
};

function resultLines(result: CallResult): string[] {
  const why = result.error?.code ?? result.reason;
  return [
    ...table([
      ['Status', why ? `${result.status} (${why})` : result.status],
      ['Session', result.sessionId],
      ['Approval', result.approvalId],
      ...result.repairs.map((repair) => ['Repaired', JSON.stringify(repair)]),
    ]),
    ...(result.status === 'waiting'
      ? [`The call has not run. See: countersign approvals show ${result.approvalId}`]
      : quoted(result.content)),
  ];
}
