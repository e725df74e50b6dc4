import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { schemaFromType } from '@countersign/cli';
import { defineTool, type JsonSchema } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { afterAll, describe, expect, it } from '@jest/globals';

const folder = mkdtempSync(join(tmpdir(), 'countersign-types-'));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const schemaOf = (source: string, type = 'Input') => schemaFromType({ file: write('input.ts', source), type });
const closed = (properties: object, required = Object.keys(properties)) => ({
  type: 'object',
  properties,
  ...(required.length > 0 && { required }),
  additionalProperties: false,
});

async function statusesOf(inputSchema: JsonSchema, inputs: object[]): Promise<string[]> {
  const runtime = createRuntime({
    tools: [defineTool({ name: 't', inputSchema, handler: () => 'ok' })],
    repair: false,
  });
  return Promise.all(inputs.map(async (input) => (await runtime.call({ name: 't', arguments: input })).status));
}

describe('schemaFromType', () => {
  it('makes a closed schema of an interface and its JSDoc', async () => {
    const schema = await schemaOf(`
      /** @TJS-type integer */
      type Int = number;
      enum Sort { New = 'new', Old = 'old' }
      interface Page { size: Int }
      /** Search the catalog. */
      export interface Input {
        /** What to look for.
         * @minLength 1
         * @pattern 123 */
        query: string;
        /** @TJS-type integer
         * @default 10 */
        limit?: number | null;
        /** @items.minLength 2 */
        tags?: string[];
        sort?: Sort;
        page: Page;
        since: Date | undefined;
        /** @ignore */
        log(line: Buffer): void;
      }`);
    const properties = {
      query: { type: 'string', description: 'What to look for.', minLength: 1, pattern: '123' },
      limit: { type: ['integer', 'null'], default: 10 },
      tags: { type: 'array', items: { type: 'string', minLength: 2 } },
      sort: { type: 'string', enum: ['new', 'old'] },
      page: closed({ size: { type: 'integer' } }),
      since: { type: 'string', format: 'date-time' },
    };
    expect(schema).toEqual({ description: 'Search the catalog.', ...closed(properties, ['query', 'page']) });
  });

  it('keeps what records, generics, intersections and tuples hold', async () => {
    const schema = await schemaOf(`
      interface Dictionary<T> { [key: string]: T }
      type Input = {
        scores: Record<string, number>;
        flags: Readonly<Dictionary<boolean>>;
        picked: Partial<Record<'a', string>>;
        both: { a: string | number } & { a: string; b: number };
        id: string & { brand: 'id' };
        pair: [string, ...number[]];
        width: \`\${number}px\`;
        empty: {};
      }`);
    expect(schema.properties).toEqual({
      scores: { type: 'object', additionalProperties: { type: 'number' } },
      flags: { type: 'object', additionalProperties: { type: 'boolean' } },
      picked: closed({ a: { type: 'string' } }, []),
      both: closed({ a: { type: 'string' }, b: { type: 'number' } }),
      id: { type: 'string' },
      pair: { type: 'array', prefixItems: [{ type: 'string' }], items: { type: 'number' }, minItems: 1 },
      width: { type: 'string', pattern: '^-?\\d+(\\.\\d+)?px$' },
      empty: closed({}),
    });
    const good = {
      scores: {},
      flags: {},
      picked: {},
      both: { a: '', b: 1 },
      id: '',
      pair: ['a', 1],
      width: '1px',
      empty: {},
    };
    const inputs = [good, { ...good, scores: { a: 'x' } }, { ...good, pair: ['a', 'b'] }];
    expect(await statusesOf(schema, inputs)).toEqual(['ok', 'error', 'error']);
  });

  it.each([
    'interface Input { name: string; children?: Input[] }',
    'type Input = { name: string; children?: Input[] }',
    'type Input = { name: string } & { children?: Input[] }',
    'interface Tree<T> { name: T; children?: Tree<T>[] } type Input = Tree<string>',
    'type Node = { name: string; children?: Node[] }; interface Input { name: string; children?: Node[] }',
  ])('checks every level of %s', async (source) => {
    const schema = await schemaOf(source);
    const deep = (leaf: object) => ({ name: 'a', children: [{ name: 'b', children: [leaf] }] });
    expect(Object.keys(schema.properties!)).toEqual(['name', 'children']);
    const inputs = [deep({ name: 'c' }), deep({ name: 1 }), deep({ name: 'c', stray: 1 })];
    expect(await statusesOf(schema, inputs)).toEqual(['ok', 'error', 'error']);
  });

  it('takes a union of objects, and a recursive record', async () => {
    const schema = await schemaOf(`
      type Json = string | Json[] | { [key: string]: Json };
      type Input = { kind: 'a'; data?: Json } | { kind: 'b' }`);
    const inputs = [{ kind: 'a', data: { x: ['y'] } }, { kind: 'b' }, { kind: 'a', data: { x: [1] } }, { kind: 'c' }];
    expect(await statusesOf(schema, inputs)).toEqual(['ok', 'ok', 'error', 'error']);
  });

  it('follows the paths of a tsconfig, and overlooks an error that is not in the type', async () => {
    write('other.ts', 'export interface Input { id: string }; const wrong: number = "text";');
    const tsconfig = write('paths.json', '{ "compilerOptions": { "paths": { "@app/*": ["./*.ts"] } } }');
    const file = write('entry.ts', 'export type { Input as Renamed } from "@app/other"');
    expect(await schemaFromType({ file, type: 'Renamed', tsconfig })).toEqual(closed({ id: { type: 'string' } }));
  });

  it('finds a package when the tsconfig does not say how', async () => {
    mkdirSync(join(folder, 'node_modules/shapes'), { recursive: true });
    write('node_modules/shapes/index.d.ts', 'export interface Input { id: string }');
    const tsconfig = write('bare.json', '{ "compilerOptions": { "module": "ESNext" } }');
    const file = write('entry.ts', 'export type { Input } from "shapes"');
    expect(await schemaFromType({ file, type: 'Input', tsconfig })).toEqual(closed({ id: { type: 'string' } }));
  });

  it.each([
    ['interface Input { a: { b?: Map<string, number> } }', /^Input\.a\.b \(.*input.ts:1\): .*Map.*Use Record/],
    ['interface Input { a: Set<string>[] }', /^Input\.a .*uniqueItems/],
    ['interface Input { a: Record<string, bigint> }', /^Input\.a .*bigint. Use a number/],
    ['interface Input { a?: () => void }', /^Input\.a .*not a function/],
    ['interface Input { a(): void }', /^Input\.a .*not a function/],
    ['interface Input { a: Record<number, string> }', /^Input\.a .*Use Record<string, T>/],
    ['interface Input { a: Partial<Missing> }', /^Input\.a .*Cannot find name 'Missing'/],
    ['import { B } from "./gone"; interface Input { a?: B[] }', /^Input\.a .*Cannot resolve B/],
    ['import { B } from "./gone"; interface Input extends B { a: 1 }', /^Input .*Cannot resolve B/],
    ['interface B extends Gone {} interface Input extends B { a: 1 }', /^Input .*Cannot find name 'Gone'/],
    ['interface Input { a: string', /correct the syntax at .*input.ts:1/],
    ['interface Input {\n/** @minimum one */\na: number }', /^Input\.a .*@minimum must be a number/],
    ['interface Grow<T> { next: Grow<T[]> } type Input = Grow<1>', /expands for ever/],
    ['interface Input<T> { a: T }', /generic/],
    ['type Input = string[]', /must be an object/],
    ['interface Other {}', /no type named Input. Use one of: Other/],
  ])('refuses %s', async (source, message) => {
    await expect(schemaOf(source)).rejects.toThrow(message);
  });

  it('runs no code that JSDoc names', async () => {
    const marker = join(folder, 'ran');
    write('effect.cjs', `require('node:fs').writeFileSync(${JSON.stringify(marker)}, ''); exports.default = [1];`);
    const tagged = (tag: string) =>
      schemaOf(`interface Input {\n/** @${tag} require('./effect.cjs') */\na: number[] }`);
    for (const tag of ['default', 'TJS-examples', 'items.default']) {
      await expect(tagged(tag)).rejects.toThrow('cannot load a module');
    }
    await expect(tagged('$ref')).rejects.toThrow('@$ref is not supported');
    expect(await tagged('id')).toEqual(closed({ a: { type: 'array', items: { type: 'number' } } }));
    expect(existsSync(marker)).toBe(false);
  });
});
