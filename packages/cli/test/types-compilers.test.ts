import { beforeAll, describe, expect, it } from '@jest/globals';
import { typedProject, type Compiler } from './typed-project.js';

const SLOW_MS = 120_000;
const TIME = '2027-01-30T09:00:00.000Z';
const ITEM = {
  type: 'object',
  properties: { qty: { type: 'integer', minimum: 1 } },
  required: ['qty'],
  additionalProperties: false,
};

const listOf = (type: string) => ({ type: 'array', items: { type } });
const refusal = (text: string) => expect.stringContaining(text);
const erased = (args: object) => ['erased', { ids: [], ...args }] as const;
const outranked = (args: object) => ['outranked', { name: 'n', reason: 'r', ...args }] as const;
const got = (fields: object) => ({ ids: [], page: 1, ...fields });

const CALLS: [title: string, call: readonly [name: string, args: object], outcome: unknown][] = [
  ['takes a list of strings', erased({ ids: ['a'] }), got({ ids: ['a'] })],
  ['refuses another element', erased({ ids: [{}] }), refusal('ids[0]')],
  ['takes each member of a union', erased({ to: ['a'], limit: 3 }), got({ to: ['a'], limit: 3 })],
  ['refuses what is in no member', erased({ limit: 'some' }), refusal('limit')],
  ['keeps null where the type has it', erased({ note: null, gaps: [null] }), got({ note: null, gaps: [null] })],
  ['reads null as left out elsewhere', erased({ to: null }), got({})],
  ['refuses a value outside an enum', erased({ size: 'm' }), refusal('size')],
  ["makes an interface's dates", erased({ window: { from: TIME } }), got({ window: { from: { Date: TIME } } })],
  ["checks an interface's JSDoc tags", erased({ window: { from: TIME, hours: 0 } }), refusal('window.hours')],
  ['refuses a key that an interface lacks', erased({ window: { from: TIME, admin: true } }), refusal('admin')],
  ['checks a recursive type', erased({ tree: { value: 1, children: [{ value: {} }] } }), refusal('children[0].value')],
  ['refuses a mix of two members', erased({ payment: { kind: 'card', iban: 'x' } }), refusal('payment')],
  ['checks a tuple', erased({ point: [1] }), refusal('point')],
  ["checks a record's values", erased({ scores: { a: [] } }), refusal('scores.a')],
  [
    'makes a Map and a Set',
    erased({ days: { a: TIME }, tags: ['x'] }),
    got({ days: { Map: { a: { Date: TIME } } }, tags: { Set: ['x'] } }),
  ],
  [
    'makes instances inside an interface',
    erased({ batch: { items: [{ qty: 1 }] } }),
    got({ batch: { items: [{ instance: { qty: 1 } }] } }),
  ],
  ["runs a nested class's rules", erased({ batch: { items: [{ qty: 0 }] } }), refusal('batch.items[0].qty')],
  ["keeps a nested class's undecorated field closed", erased({ items: [{ qty: 1, price: 0 }] }), refusal('price')],
  [
    'chooses the class of a union that fits',
    erased({ source: { kind: 'voucher', id: 'v' } }),
    got({ source: { instance: { kind: 'voucher', id: 'v' } }, isCard: false }),
  ],
  ['tells apart two classes of one name', erased({ shipping: { lines: ['x'] } }), refusal('shipping.lines[0]')],
  ['reaches a class that is not exported', erased({ grid: [[{ codes: ['x'] }]] }), refusal('grid[0][0].codes[0]')],
  ['keeps an undecorated field closed', outranked({ ownerId: 'me' }), refusal('ownerId')],
  ['leaves null to a rule that refuses it', outranked({ name: null }), refusal('name')],
  ['requires what a rule requires', outranked({ reason: undefined }), refusal('reason')],
  [
    'lets a transform make the declared type',
    outranked({ window: TIME, words: ['a', 'b'] }),
    { name: 'n', reason: 'r', window: { from: { Date: TIME } }, words: ['a', 'b'] },
  ],
  [
    'takes an interface as the whole input',
    ['search', { text: 'x', since: TIME }],
    { search: { text: 'x', since: { Date: TIME } }, caller: 'sam' },
  ],
  ['names the argument of an interface', ['search', { text: 'x', sizes: ['m'] }], refusal('sizes[0]')],
  ['gives the context to a second parameter of any shape', ['whoami', { qty: 1 }], { caller: 'sam' }],
  [
    'fills positional parameters',
    ['pack', { items: [{ qty: 1 }] }],
    { items: [{ instance: { qty: 1 } }], copies: 2, caller: 'sam' },
  ],
  ['checks positional parameters', ['pack', { items: [], size: 'm' }], refusal('size')],
  ['types the fields of a tool class', ['sum', { numbers: [1, 2] }], { sum: 3 }],
];

const project = typedProject();
const runs = {} as Record<Compiler, { schemas: Record<string, { properties: object }>; outcomes: unknown[] }>;
let written: { warnings: { place: string; message: string }[] };

beforeAll(async () => {
  written = (await project.json('types', 'src/main.ts')).value;
  const calls = JSON.stringify(CALLS.map(([, call]) => call));
  for (const compiler of ['tsc', 'swc', 'tsx'] as const)
    runs[compiler] = await project.execute(compiler, 'main', calls);
}, SLOW_MS);

describe.each(['tsc', 'swc', 'tsx'] as const)('under %s', (compiler) => {
  it.each(CALLS.map(([title, , outcome], index) => [title, index, outcome] as const))('%s', (_, index, outcome) => {
    expect(runs[compiler].outcomes[index]).toEqual(outcome);
  });
});

describe('the schemas', () => {
  const fieldsOf = (tool: string) => runs.tsc.schemas[tool]!.properties;

  it('are the same under every compiler', () => {
    expect(runs.swc.schemas).toEqual(runs.tsc.schemas);
    expect(runs.tsx.schemas).toEqual(runs.tsc.schemas);
  });

  it('show element types, unions, null, interfaces and JSDoc', () => {
    expect(runs.tsc.schemas.erased).toMatchObject({
      required: ['ids'],
      properties: {
        ids: { ...listOf('string'), description: 'The orders to refund.' },
        to: { anyOf: [listOf('string'), { type: 'string' }] },
        note: { type: ['string', 'null'] },
        size: { type: 'string', enum: ['l', 's'] },
        window: { required: ['from'], properties: { from: { format: 'date-time', description: 'When it opens.' } } },
        point: { prefixItems: [{ type: 'number' }, { type: 'string' }], minItems: 2, maxItems: 2 },
        tree: { $ref: '#/$defs/Tree' },
        page: { type: 'number', default: 1 },
      },
    });
  });

  it('follow the decorators where those say something else', () => {
    expect(fieldsOf('outranked')).toEqual({
      ids: { ...listOf('number'), description: 'From Param.' },
      id: { type: 'string' },
      at: expect.objectContaining({ type: 'string' }),
      grade: { type: 'string', enum: ['a', 'b'] },
      name: { type: 'string' },
      window: {},
      words: listOf('string'),
      reason: { type: 'string' },
    });
  });

  it('cover inherited fields, type arguments and mapped types', () => {
    expect(fieldsOf('flags')).toEqual({ values: listOf('boolean') });
    expect(fieldsOf('update')).toEqual({ names: listOf('string'), counts: listOf('number') });
    expect(fieldsOf('patch')).toMatchObject({ owners: listOf('string') });
  });

  it("describe a method's parameters", () => {
    expect(runs.tsc.schemas.pack).toEqual({
      type: 'object',
      properties: {
        items: { type: 'array', items: ITEM, description: 'What to pack.' },
        size: { type: 'string', enum: ['l', 's'], description: 'The box.' },
        copies: { type: 'number' },
      },
      required: ['items'],
      additionalProperties: false,
    });
  });

  it('never list the fields of a class that has no decorators, or of a type made from a class', () => {
    expect(fieldsOf('untyped')).toEqual({ changes: {}, accounts: { type: 'array', items: {} } });
    expect(written.warnings).toEqual([
      { place: expect.stringMatching(/dtos.ts:\d+ Untyped.changes/), message: refusal('has none of its rules') },
    ]);
  });
});

it('leaves "check" only the fields where decorators and types disagree, or that got no type', async () => {
  const { value } = await project.json('check', '--app', 'tsc/app.js', '--target', 'anthropic');
  const findings = value.findings.filter(({ check }: { check: string }) => check === 'types');
  expect(value.compared).toContain('erased');
  const places = findings.map(({ place }: { place: string }) => place.split(' ')[1]) as string[];
  expect(places.filter((place) => !/^(Outranked|Untyped)\./.test(place))).toEqual(['Item.price', 'Item.price']);
});
