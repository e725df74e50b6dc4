// JSON text to a validated order of 20 lines: `schemaOf` beside stock class-validator, zod and bare JSON.parse.
// Usage, after `npm run build`: node bench/validation.js
import assert from 'node:assert/strict';
import { defineTool } from '@countersign/core';
import { schemaOf } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { plainToInstance, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { z } from 'zod';

const LINES = 20;
const FEW = 10;
const CLASSES = 5_000;
const ROUNDS = 40;
const WARM_UP = 10;
const BATCH_MICROS = 6_000;
const FIRST_CALLS = 4_000;
const CURRENCIES = ['EUR', 'GBP', 'USD'];

/** Applies decorators as the compiler does, since this file is not compiled. */
function decorate(type, fields) {
  for (const [property, [design, ...decorators]] of Object.entries(fields)) {
    Reflect.defineMetadata('design:type', design, type.prototype, property);
    for (const apply of decorators.toReversed()) apply(type.prototype, property);
  }
  return type;
}

const Line = decorate(
  class Line {
    sku;
    quantity;
    price;
    note;
  },
  {
    sku: [String, cv.IsString(), cv.Length(1, 32)],
    quantity: [Number, cv.IsInt(), cv.Min(1), cv.Max(1000)],
    price: [Number, cv.IsNumber(), cv.Min(0)],
    note: [String, cv.IsOptional(), cv.IsString(), cv.MaxLength(200)],
  },
);
const Order = decorate(
  class Order {
    id;
    email;
    currency;
    lines;
  },
  {
    id: [String, cv.IsUUID()],
    email: [String, cv.IsEmail()],
    currency: [String, cv.IsIn(CURRENCIES)],
    lines: [Array, cv.IsArray(), cv.ArrayMinSize(1), cv.ValidateNested({ each: true }), Type(() => Line)],
  },
);
// One custom rule is enough to send the whole order down the general path.
const CustomOrder = decorate(
  class CustomOrder extends Order {
    channel = 'web';
  },
  {
    channel: [String, cv.ValidateBy({ name: 'isOpen', validator: { validate: (channel) => channel === 'web' } })],
  },
);
const zodOrder = z.strictObject({
  id: z.uuid(),
  email: z.email(),
  currency: z.enum(CURRENCIES),
  lines: z
    .array(
      z.strictObject({
        sku: z.string().min(1).max(32),
        quantity: z.int().min(1).max(1000),
        price: z.number().min(0),
        note: z.string().max(200).optional(),
      }),
    )
    .min(1),
});

const text = JSON.stringify({
  id: '3f2b8c1e-5d4a-4b6f-9a7c-2e1d0c9b8a76',
  email: 'ada@example.com',
  currency: 'EUR',
  lines: Array.from({ length: LINES }, (_, index) => ({
    sku: `SKU-${1000 + index}`,
    quantity: index + 1,
    price: 9.5 + index,
    ...(index % 4 === 0 && { note: 'Leave at the front desk' }),
  })),
});

const standard = schemaOf(Order)['~standard'];
const custom = schemaOf(CustomOrder)['~standard'];
const runtime = createRuntime({
  tools: [defineTool({ name: 'order', inputSchema: schemaOf(Order), handler: ({ lines }) => lines.length })],
});

// Each gives the number of lines that it accepted.
const parse = () => JSON.parse(text).lines.length;
const ours = () => standard.validate(JSON.parse(text)).value.lines.length;
const general = () => custom.validate(JSON.parse(text)).value.lines.length;
const zod = () => zodOrder.parse(JSON.parse(text)).lines.length;
const call = async () => Number((await runtime.call({ name: 'order', arguments: text })).content);
async function stock() {
  const order = plainToInstance(Order, JSON.parse(text));
  const errors = await cv.validate(order, { whitelist: true, forbidNonWhitelisted: true });
  return errors.length === 0 ? order.lines.length : 0;
}

async function microsEach(work, times) {
  const start = process.cpuUsage();
  for (let done = 0; done < times; done++) {
    const answer = work();
    assert.equal(typeof answer === 'number' ? answer : await answer, LINES);
  }
  const { user, system } = process.cpuUsage(start);
  return (user + system) / times;
}

/** The median CPU time of each contender, which take turns in batches of about the same length. */
async function measure(contenders) {
  const entries = Object.entries(contenders).map(([name, work]) => ({ name, work, times: 5, samples: [] }));
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const entry of round % 2 ? entries : entries.toReversed()) {
      const micros = await microsEach(entry.work, entry.times);
      if (round >= 0) entry.samples.push(micros);
      else entry.times = Math.ceil(BATCH_MICROS / Math.max(micros, 1));
    }
  }
  return Object.fromEntries(entries.map(({ name, samples }) => [name, samples.sort((a, b) => a - b)[ROUNDS >> 1]]));
}

const contenders = {
  'JSON.parse': parse,
  zod,
  schemaOf: ours,
  'schemaOf, custom rule': general,
  stock,
  'runtime.call': call,
};
let loaded = [Line, Order, CustomOrder].length;
function loadClasses(total) {
  for (; loaded < total; loaded++) decorate(class {}, { name: [String, cv.IsString()] });
}

loadClasses(FEW);
// Without this, the first half would also pay for the optimising compiler.
for (const work of Object.values(contenders)) await microsEach(work, FIRST_CALLS);
const few = await measure(contenders);
loadClasses(CLASSES);
const many = await measure(contenders);

console.log(`An order of ${LINES} lines, ${text.length} bytes. Median CPU time in µs, Node ${process.versions.node}.`);
const rowOf = (name) => ({ [`${FEW} classes`]: +few[name].toFixed(1), [`${CLASSES} classes`]: +many[name].toFixed(1) });
console.table(Object.fromEntries(Object.keys(contenders).map((name) => [name, rowOf(name)])));
// Classes cannot be unloaded, so the two halves cannot take turns. zod, which classes do not touch, cancels the drift.
const growthOf = (name) => many[name] / many.zod / (few[name] / few.zod);
const ratios = [
  ['stock / schemaOf (target: at least 5)', few.stock / few.schemaOf],
  ['schemaOf / zod (target: at most 1.5)', few.schemaOf / few.zod],
  ['schemaOf / JSON.parse', few.schemaOf / few['JSON.parse']],
  ['stock / schemaOf with a custom rule', few.stock / few['schemaOf, custom rule']],
  ['runtime.call / schemaOf', few['runtime.call'] / few.schemaOf],
  [`schemaOf, ${CLASSES} classes / ${FEW} (target: at most 1.1)`, growthOf('schemaOf')],
  [`runtime.call, ${CLASSES} classes / ${FEW}`, growthOf('runtime.call')],
  [`stock, ${CLASSES} classes / ${FEW}`, growthOf('stock')],
];
for (const [label, ratio] of ratios) console.log(`${ratio.toFixed(2).padStart(7)}  ${label}`);
