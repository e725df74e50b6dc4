import { describe, expect, it } from '@jest/globals';
import { defineTool } from '@countersign/core';
import { Param, schemaOf } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { IsIn, IsInt } from 'class-validator';
import { z } from 'zod';

const ZONES = ['chilled', 'dry goods', 'gekühlt'] as const;

class Delivery {
  @Param() customer!: string;
  @Param() amount!: number;
  @Param() @IsInt() quantity!: number;
  @Param() express!: boolean;
  @Param() @IsIn(ZONES) zone!: string;
  @Param() placedAt!: Date;
}

const delivery = z.strictObject({
  customer: z.string(),
  amount: z.number(),
  quantity: z.int(),
  express: z.boolean(),
  zone: z.enum(ZONES),
  placedAt: z.iso.datetime({ offset: true }),
});

const properties = {
  customer: { type: 'string' },
  amount: { type: 'number' },
  quantity: { type: 'integer' },
  express: { type: 'boolean' },
  zone: { enum: ZONES },
  placedAt: { type: 'string', format: 'date-time' },
};
const json = { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };

const clean = {
  customer: 'Zoë 山田 مريم',
  amount: 1250.5,
  quantity: 3,
  express: true,
  zone: 'chilled',
  placedAt: '2027-02-27T09:30:00.000Z',
};
const text = JSON.stringify(clean, null, 2);

/** The clean text with one field written as `written`. */
const raw = (field: keyof typeof clean, written: string): string =>
  text.replace(JSON.stringify(clean[field]), () => written);
const quoted = (field: keyof typeof clean, value: string): string => raw(field, JSON.stringify(value));

const SAME: [string, string][] = [
  ['CRLF line ends', text.replaceAll('\n', '\r\n')],
  ['CR line ends', text.replaceAll('\n', '\r')],
  ['tabs', text.replaceAll('  ', '\t')],
  ['a byte-order mark', `\ufeff${text}\r\n`],
  ['a code fence with CRLF', `\ufeff\`\`\`JSON\r\n${text}\r\n\`\`\`\r\n`],
  ['JSON encoded twice', JSON.stringify(text)],
  ['escaped letters', text.replace(/[^\n -~]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`)],
  ['a choice in capitals', quoted('zone', 'CHILLED')],
  ['a quoted boolean', quoted('express', 'True')],
  ['a quoted number', quoted('amount', '1250.50')],
  ['an exponent', raw('amount', '1.2505E+3')],
  ['a whole number with a point', raw('quantity', '3.0')],
  ['a time without a fraction', quoted('placedAt', '2027-02-27T09:30:00Z')],
  ['a time in another zone', quoted('placedAt', '2027-02-27T15:00:00+05:30')],
];

const NAMED: [string, string, string | RegExp][] = [
  ['NaN', raw('amount', 'NaN'), 'no NaN or Infinity'],
  ['-Infinity', raw('amount', '-Infinity'), 'no NaN or Infinity'],
  ['a line comment', text.replace('{', '{ // 5" wide'), 'at character 3; remove the comment'],
  ['a block comment', `/* order */${text}`, 'remove the comment'],
  ['a trailing comma', text.replace('\n}', ',\r\n}'), 'remove the trailing comma'],
  ['single quotes', text.replaceAll('"', "'"), 'not single quotes'],
  ['typographic quotes', text.replace('"zone"', '“zone”'), 'not typographic'],
  ['a bare key', text.replace('"zone"', 'zone'), 'put the key in double quotes'],
  ["Python's True", raw('express', 'True'), 'in lower case'],
  ['a no-break space between tokens', text.replace(': ', ':\u00a0'), 'invisible character'],
  ['a full-width colon', text.replace(':', '：'), 'not full-width'],
  ['UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le').toString(), 'UTF-16'],
  ['a line break in a string', raw('customer', '"a\r\nb"'), 'line break in a string'],
  ['a tab in a string', raw('customer', '"a\tb"'), 'escape a tab'],
  ['a Windows path', raw('customer', '"C:\\Users"'), 'backslash'],
  ['a comment inside cut-off text', text.slice(0, 20) + ' // NaN,}', 'cut off'],
  ['two objects', `${text}\n${text}`, 'more text follows'],
  ['leading zeros', raw('amount', '007'), 'plain decimal'],
  ['a plus sign', raw('amount', '+7'), 'plain decimal'],
  ['hexadecimal', raw('amount', '0x10'), 'plain decimal'],
  ['a bare decimal comma', raw('amount', '1250,5'), 'no comma inside a number'],
  ['bare Arabic digits', raw('amount', '٣'), 'digits 0-9'],
  ['quoted full-width digits', quoted('amount', '１２'), 'digits 0-9'],
  ['a thousands separator', quoted('amount', '1,250.50'), 'thousands separator'],
  ['a decimal comma', quoted('amount', '1250,5'), 'decimal point'],
  ['a typographic minus', quoted('amount', '−5'), 'minus sign'],
  ['a currency', quoted('amount', '$1250'), 'a unit'],
  ['yes for true', quoted('express', 'yes'), 'true or false'],
  ['a choice with spaces around it', quoted('zone', ' Chilled\r\n'), /zone: .*white space around it$/],
  ['a choice in full-width letters', quoted('zone', 'ｃｈｉｌｌｅｄ'), /zone: .*full-width/],
  ['a choice with a byte-order mark', quoted('zone', '\ufeffchilled'), /zone: .*invisible/],
  ['a choice with a no-break space', quoted('zone', 'dry\u00a0goods'), /zone: .*plain spaces/],
  ['a choice with a separate accent', quoted('zone', 'gekühlt'.normalize('NFD')), /zone: .*NFC/],
  ['a choice with a Cyrillic letter', quoted('zone', '\u0441hilled'), /zone: .*Cyrillic/],
  ['a choice with a full stop', quoted('zone', 'chilled.'), /zone: .*punctuation/],
  ['a key in capitals', text.replace('zone', 'ZONE'), 'did you mean zone'],
  ['a key in full-width letters', text.replace('zone', 'ｚｏｎｅ'), 'did you mean zone'],
  ['a time with no zone', quoted('placedAt', '2027-02-27T09:30:00'), 'add the time zone'],
  ['a time with a line end', quoted('placedAt', `${clean.placedAt}\n`), 'white space around it'],
  ['a time in Arabic digits', quoted('placedAt', '٢٠٢٧-02-27T09:30:00Z'), 'digits 0-9'],
  ['a date with the day first', quoted('placedAt', '01/02/2027 09:30'), /placedAt: .*(YYYY-MM-DD|2027-01-31T|ISO)/],
];

async function send(inputSchema: unknown, given: string, repair = true) {
  const taken: unknown[] = [];
  const handler = (input: typeof clean) => void taken.push({ ...input, placedAt: new Date(input.placedAt).toJSON() });
  const tools = [defineTool({ name: 'deliver', inputSchema, handler } as never)];
  const { content } = await createRuntime({ tools, repair }).call({ name: 'deliver', arguments: given });
  return { content, taken };
}

describe.each<[string, unknown]>([
  ['JSON Schema', json],
  ['a DTO', schemaOf(Delivery)],
  ['zod', delivery],
])('with %s', (_, schema) => {
  it.each(SAME)('reads %s as the clean arguments', async (_, given) => {
    expect((await send(schema, given)).taken).toEqual([clean]);
  });

  it.each(NAMED)('refuses %s, and names the cause', async (_, given, cause) => {
    expect(await send(schema, given)).toEqual({ content: expect.stringMatching(cause), taken: [] });
  });

  it('names letter case when repairs are off', async () => {
    expect((await send(schema, quoted('zone', 'Chilled'), false)).content).toContain('letter case matters');
  });

  it('blames no spelling for a choice that is simply wrong', async () => {
    expect((await send(schema, quoted('zone', ' frozen '))).content).toMatch(/gekühlt"?$/);
  });
});

it.each<[string, z.ZodType, unknown]>([
  ['a choice that may be null', z.enum(ZONES).nullable(), 'chilled '],
  ['a date that may be null', z.iso.date().nullable(), '2027-02-27 '],
  ['a tag', z.discriminatedUnion('k', [z.object({ k: z.literal('a') }), z.object({ k: z.literal('b') })]), { k: 'a ' }],
])('names the cause once in %s', async (_, v, sent) => {
  const schema = z.object({ v });
  for (const form of [schema, JSON.parse(JSON.stringify(z.toJSONSchema(schema)))]) {
    expect((await send(form, JSON.stringify({ v: sent }))).content.match(/white space/g)).toHaveLength(1);
  }
});
