// Scripts in place of language models. The SQL is fixed; the table, the handle and the outcome come from real results.
import type { Message, Model, ReplyPart } from '@countersign/core';

export const REQUEST = 'Find the overdue invoices, and record a reminder for each.';

/** What a script has seen: the task, and the latest result of each tool. */
interface Seen {
  readonly task: string;
  text(tool: string): string;
  json<T>(tool: string): T;
}

type Line = (seen: Seen) => ReplyPart;

const call = (name: string, input: object): ReplyPart => ({
  type: 'tool_call',
  name,
  arguments: JSON.stringify(input),
});
const say = (text: string): ReplyPart => ({ type: 'text', text });

const STEPS = ['Find the table of invoices', 'List the overdue ones', 'Have the reminders recorded'];
const plan = (revision: number, ...statuses: string[]): ReplyPart =>
  call('update_plan', { revision, steps: STEPS.map((step, i) => ({ step, status: statuses[i] ?? 'pending' })) });

const tableOf = (seen: Seen): string => seen.json<{ tables: { name: string }[] }>('find_tables').tables[0]!.name;
const revisionOf = (seen: Seen): number => seen.json<{ revision: number }>('update_plan').revision;
const RECORDED = 'Recorded';

export const standInAnalyst = standIn([
  () => plan(0, 'in_progress'),
  () => call('find_tables', { query: 'unpaid invoices' }),
  (seen) => call('describe_table', { table: tableOf(seen) }),
  (seen) =>
    call('sql_query', {
      sql: `SELECT json_group_array(number) AS numbers FROM ${tableOf(seen)} WHERE paid_on IS NULL AND due_on < date()`,
    }),
  (seen) => plan(revisionOf(seen), 'done', 'done', 'in_progress'),
  (seen) => {
    const numbers = `${seen.json<{ reference: string }>('sql_query').reference}#/rows/0/0`;
    return call('delegate', { agent: 'bookkeeper', task: `Add a reminder in ${tableOf(seen)} to each of ${numbers}` });
  },
  (seen) => plan(revisionOf(seen), 'done', 'done', seen.text('delegate').startsWith(RECORDED) ? 'done' : 'failed'),
  (seen) => say(`The bookkeeper reports: ${seen.text('delegate')}`),
]);

export const standInBookkeeper = standIn([
  ({ task }) => {
    const [, table, numbers] = /in (\w+) to each of (\S+)/.exec(task)!;
    return call('sql_execute', {
      sql: `UPDATE ${table} SET reminders = reminders + 1 WHERE number IN (SELECT value FROM json_each(?))`,
      params: [numbers],
    });
  },
  (seen) => {
    const [, count] = /"rowsChanged":(\d+)/.exec(seen.text('sql_execute')) ?? [];
    return say(count ? `${RECORDED} ${count} reminders.` : `No reminders are confirmed. ${seen.text('sql_execute')}`);
  },
]);

/** Keeps no state: it finds its place from the conversation, which may have begun in another process. */
function standIn(script: readonly Line[]): Model {
  return {
    provider: 'stand-in',
    async generate({ messages }) {
      const line = script[messages.filter(({ role }) => role === 'assistant').length];
      if (!line) throw new Error('The stand-in model has reached the end of its script.');
      return { parts: [line(seenIn(messages))], finishReason: 'stop' };
    },
  };
}

function seenIn(messages: readonly Message[]): Seen {
  const results = new Map(messages.flatMap((message) => (message.role === 'tool' ? [[message.name, message]] : [])));
  const text = (tool: string): string => results.get(tool)?.content ?? '';
  return {
    task: messages[0]?.role === 'user' ? messages[0].text : '',
    text,
    json<T>(tool: string): T {
      if (results.get(tool)?.isError) throw new Error(`The stand-in model cannot go on after ${tool}: ${text(tool)}`);
      return JSON.parse(text(tool)) as T;
    },
  };
}
