// How the cost of runtime.call grows with its arguments, and what it costs to refuse those past a limit.
// Usage, after `npm run build`: node bench/limits.js
import assert from 'node:assert/strict';
import { defineTool } from '@countersign/core';
import { Param, schemaOf } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { Min } from 'class-validator';
import { z } from 'zod';
import { median } from './figures.js';

const [FEW, MANY] = [1_000, 10_000];
const ROUNDS = 5;

class Line {}
Param({ type: () => String })(Line.prototype, 'sku');
Param({ type: () => Number })(Line.prototype, 'qty');
Min(1)(Line.prototype, 'qty');
class Order {}
Param({ type: () => [Line] })(Order.prototype, 'lines');

const order = z.strictObject({ lines: z.array(z.strictObject({ sku: z.string(), qty: z.number().min(1) })) });
const SCHEMAS = { 'JSON Schema': JSON.parse(JSON.stringify(z.toJSONSchema(order))), zod: order, DTO: schemaOf(Order) };

const orderOf = (lines, qty) => ({ lines: Array.from({ length: lines }, (_, i) => ({ sku: `SKU-${i}`, qty })) });
const textOf = (lines, qty) => JSON.stringify(orderOf(lines, qty));
const keyed = (keys) => ({ lines: [Object.fromEntries(Array.from({ length: keys }, (_, i) => [`k${i}`, 1]))] });

const BELOW = {
  valid: ['ok', (lines) => textOf(lines, 2)],
  'valid, parsed': ['ok', (lines) => orderOf(lines, 2)],
  'a repair a line': ['ok', (lines) => textOf(lines, '2')],
  'a bad value a line': ['error', (lines) => textOf(lines, 0)],
  'a bad type a line': ['error', (lines) => textOf(lines, true)],
  'a comma at the end': ['error', (lines) => textOf(lines, 2).replace(/}$/, ',}')],
};
const PAST = {
  '50 MB of text': () => JSON.stringify({ lines: 'x'.repeat(5e7) }),
  '500,000 lines, parsed': () => orderOf(5e5, 2),
  '500,000 levels of text': () => `{"lines":${'['.repeat(5e5)}${']'.repeat(5e5)}}`,
  '500,000 levels, parsed': () => ({ lines: Array.from({ length: 5e5 }).reduce((inner) => [inner], 1) }),
  '80,000 keys of text': () => JSON.stringify(keyed(8e4)),
  '80,000 keys, parsed': () => keyed(8e4),
};

/** The CPU time of one call, in milliseconds. Each batch has a new runtime, so that no store grows. */
async function measure(tool, { given, status, calls = 1 }) {
  const runtime = createRuntime({ tools: [tool] });
  await runtime.call({ name: tool.name, arguments: '{"lines":[]}' });
  const start = process.cpuUsage();
  for (let i = 0; i < calls; i++)
    assert.equal((await runtime.call({ name: tool.name, arguments: given })).status, status);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000 / calls;
}

/** Medians of interleaved rounds. */
async function compare(tool, ...batches) {
  const times = batches.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [i, batch] of batches.entries()) times[i].push(await measure(tool, batch));
  }
  return times.map(median);
}

const toolOf = (inputSchema) => defineTool({ name: 'order', inputSchema, handler: ({ lines }) => lines.length });

const growth = {};
for (const [schema, inputSchema] of Object.entries(SCHEMAS)) {
  for (const [input, [status, make]] of Object.entries(BELOW)) {
    const small = { given: make(FEW), status, calls: 4 };
    const [few, many] = await compare(toolOf(inputSchema), small, { given: make(MANY), status });
    (growth[input] ??= {})[schema] = `${(many / few).toFixed(1)}x (${many.toFixed(0)} ms)`;
  }
}
console.log(`${MANY} lines against ${FEW}`);
console.table(growth);

const refusals = {};
const valid = { given: textOf(MANY, 2), status: 'ok' };
for (const [input, make] of Object.entries(PAST)) {
  const [accepted, refused] = await compare(toolOf(SCHEMAS['JSON Schema']), valid, { given: make(), status: 'error' });
  refusals[input] = { refusal: `${(refused / accepted).toFixed(2)}x (${refused.toFixed(1)} ms)` };
}
console.log(`A refusal against a valid call of ${MANY} lines (${valid.given.length} bytes)`);
console.table(refusals);

/** The CPU time of reading the audit record of one call, in milliseconds. */
async function measureAudit(lines) {
  const tool = defineTool({ name: 'order', inputSchema: order, sensitive: ['lines.sku'], handler: (input) => input });
  const runtime = createRuntime({ tools: [tool] });
  assert.equal((await runtime.call({ name: 'order', arguments: textOf(lines, 2) })).status, 'ok');
  const start = process.cpuUsage();
  const { items } = await runtime.audit.list();
  const { user, system } = process.cpuUsage(start);
  assert.doesNotMatch(JSON.stringify(items[0].input), /SKU/);
  return (user + system) / 1000;
}

const reads = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  for (const [i, lines] of [FEW, MANY].entries()) reads[i].push(await measureAudit(lines));
}
const [few, many] = reads.map(median);
console.log(`An audit read with a sensitive field a line: ${(many / few).toFixed(1)}x (${many.toFixed(0)} ms)`);
