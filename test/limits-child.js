// Run by limits.test.ts under a small heap, on the built packages. Prints one line of JSON for each call.
import { defineTool } from '@countersign/core';
import { Param, schemaOf } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { z } from 'zod';

class Line {}
Param({ type: () => String })(Line.prototype, 'sku');
Param({ type: () => Number })(Line.prototype, 'qty');
class Order {}
Param({ type: () => [Line] })(Order.prototype, 'lines');
Param({ type: () => [Line], nullable: true, optional: true })(Order.prototype, 'spare');

const lines = z.array(z.strictObject({ sku: z.string(), qty: z.number() }));
const order = z.strictObject({ lines, spare: lines.nullish() });
const SCHEMAS = { json: JSON.parse(JSON.stringify(z.toJSONSchema(order))), zod: order, dto: schemaOf(Order) };

const nest = (levels, wrap) => Array.from({ length: levels }).reduce(wrap, 1);
const keyed = (keys) => Object.fromEntries(Array.from({ length: keys }, (_, i) => [`k${i}`, 1]));
const both = (make) => ({ text: () => JSON.stringify(make()), value: make });
const sized = (bytes) => ({ lines: [{ sku: 'x'.repeat(bytes - '{"lines":[{"sku":"","qty":1}]}'.length), qty: 1 }] });

const INPUTS = {
  'one byte too many': both(() => sized(2 ** 20 + 1)),
  '50 MB': both(() => sized(5e7)),
  'a billion shared items': { value: () => ({ lines: nest(30, (inner) => [inner, inner]) }) },
  'one level too many': both(() => ({ lines: nest(64, (inner) => [inner]) })),
  '500,000 levels': {
    text: () => `{"lines":${'['.repeat(5e5)}${']'.repeat(5e5)}}`,
    value: () => ({ lines: nest(5e5, (inner) => [inner]) }),
  },
  'too many levels inside a string': both(() => ({ lines: '['.repeat(1e5) + ']'.repeat(1e5) })),
  'one key too many': both(() => ({ lines: [keyed(10_001)] })),
  '80,000 keys': both(() => ({ lines: [keyed(80_000)] })),
  'the most faults that fit': { text: () => JSON.stringify({ lines: Array(349_000).fill({}) }) },
  'the most faults inside a union': { text: () => JSON.stringify({ lines: [], spare: Array(349_000).fill({}) }) },
  'exactly the most bytes': both(() => sized(2 ** 20)),
};

let ran = 0;
const tools = [defineTool({ name: 'order', inputSchema: SCHEMAS[process.argv[2]], handler: () => void ran++ })];

const WAYS = {
  call: (given) => createRuntime({ tools }).call({ name: 'order', arguments: given }),
  async reply(given) {
    const replies = [
      { type: 'tool_call', name: 'order', arguments: given },
      { type: 'text', text: 'Done.' },
    ];
    const generate = async () => ({ parts: [replies.shift()], finishReason: 'stop' });
    const runtime = createRuntime({ tools, model: { provider: 'test', modelId: 'test', generate } });
    return (await runtime.run({ input: 'Order.' })).calls[0];
  },
};

for (const [input, forms] of Object.entries(INPUTS)) {
  for (const [form, make] of Object.entries(forms)) {
    const given = make();
    for (const [way, send] of Object.entries(WAYS)) {
      // A model's port carries arguments as text only.
      if (way === 'reply' && form === 'value') continue;
      ran = 0;
      const { status, error, content } = await send(given);
      console.log(JSON.stringify({ input, form, way, ran, outcome: error?.code ?? status, content }));
    }
  }
}
