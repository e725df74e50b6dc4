// The command's own tests run real compilers. These load what it would write, to reach the rest quickly.
import { Approval, loadTypes, Param, schemaOf, Tool } from '@countersign/decorators';
import { createRuntime, memoryStore } from '@countersign/loop';
import { describe, expect, it } from '@jest/globals';
import { ApiProperty } from '@nestjs/swagger';
import { Allow, IsDefined, IsOptional, IsString, ValidateNested } from 'class-validator';
import { dtoWith, fieldOf, issuesOf, jsonOf, read } from './reading.js';

const STRING = { type: 'string' };
const STRINGS = { type: 'array', items: STRING };

function load(type: object, written: object): void {
  loadTypes({ format: 1, classes: { 'app.ts#Subject': { imported: () => type, ...written } } });
}

function typed(value: object, design: unknown, ...decorators: PropertyDecorator[]) {
  const type = dtoWith(design, ...decorators);
  load(type, { fields: { value } });
  return type;
}

describe('a request that waits while the step is turned on', () => {
  const clerk = { id: 'clerk' };

  /** A class of its own for each deployment, as each process has. */
  function deploy(store: ReturnType<typeof memoryStore>, ran: unknown[], hasTypes: boolean) {
    class Refund {
      @Allow() ids!: string[];
      @IsOptional() @IsString() note?: string | null;
    }
    class Orders {
      @Tool() @Approval() refund(dto: Refund) {
        ran.push({ ...dto });
      }
      @Tool() @Approval() pack(@Param({ name: 'size' }) size: string, dto: Refund) {
        ran.push({ size, ...dto });
      }
    }
    if (hasTypes) {
      load(Refund, { fields: { ids: { schema: STRINGS }, note: { schema: STRING, optional: true, nullable: true } } });
      load(Orders, { methods: { pack: [{ schema: { ...STRING, enum: ['s'] } }, {}] } });
    }
    return createRuntime({ tools: [new Orders()], store });
  }

  it.each([
    ['refund', { ids: [{ id: 1 }] }],
    ['pack', { size: 'xl', ids: ['a'] }],
  ])('runs once, as it was requested, though %s would now refuse it', async (name, args) => {
    const [store, ran] = [memoryStore(), [] as unknown[]];
    const call = { name, arguments: args, principal: clerk };
    const { sessionId } = await deploy(store, ran, false).call(call);

    const runtime = deploy(store, ran, true);
    expect(await runtime.call(call)).toMatchObject({ error: { code: 'invalid_arguments' } });
    const { items } = await runtime.approvals.list({ status: 'pending' });
    await runtime.approvals.approve(items[0]!.id, { by: clerk });
    await runtime.resume(sessionId);
    await runtime.resume(sessionId);
    expect(ran).toEqual([args]);
  });

  it('is denied as changed when the step is turned off again', async () => {
    const [store, ran] = [memoryStore(), [] as unknown[]];
    const before = deploy(store, ran, true);
    const { sessionId } = await before.call({ name: 'refund', arguments: { ids: ['a'] }, principal: clerk });
    const { items } = await before.approvals.list({ status: 'pending' });
    await before.approvals.approve(items[0]!.id, { by: clerk });
    expect(await deploy(store, ran, false).resume(sessionId)).toMatchObject({ calls: [{ status: 'denied' }] });
    expect(ran).toEqual([]);
  });
});

it.each([
  ['@IsOptional', [IsOptional(), IsString()], true],
  ['@Param alone', [Param()], true],
  ['@IsString', [IsString()], false],
  ['@IsDefined', [IsDefined()], false],
  ['@Param and a rule', [Param(), IsString()], false],
  ['@Param({ nullable: false })', [Param({ nullable: false })], false],
])('takes the null of a type only if the decorators do: %s', async (_, decorators, isTaken) => {
  const type = typed({ schema: STRING, nullable: true }, Object, ...decorators);
  expect(await issuesOf(type, { value: null })).toHaveLength(isTaken ? 0 : 1);
});

it("keeps Swagger's rules on a field whose type it restores", async () => {
  const decorators = [IsOptional(), ApiProperty({ type: 'integer' })];
  const type = typed({ schema: { type: 'number' }, nullable: true }, Object, ...decorators);
  expect(await issuesOf(type, { value: 1.5 })).toHaveLength(1);
});

it('takes every member of a union, and not only that of its default', async () => {
  class Paged {
    @IsOptional() limit: 'all' | number = 'all';
  }
  load(Paged, { fields: { limit: { schema: { anyOf: [{ ...STRING, enum: ['all'] }, { type: 'number' }] } } } });
  expect(await read(Paged, { limit: 5 })).toEqual({ limit: 5 });
});

it('checks a deep value of an ambiguous recursive union without trying every path', async () => {
  const next = { $ref: '#/$defs/Chain' };
  const link = (end: object) => ({ type: 'object', properties: { next, end }, additionalProperties: false });
  const $defs = { Chain: { anyOf: [link(STRING), link({ type: 'number' })] } };
  const type = typed({ schema: { ...next, $defs } }, Object, ValidateNested());
  const chain = (end: unknown) => Array.from({ length: 60 }).reduce((inner) => ({ next: inner, end: 1 }), { end });
  expect(await read(type, { value: chain(1) })).toEqual({ value: chain(1) });
  expect(await issuesOf(type, { value: chain(true) })).toEqual([expect.stringMatching(/next\.end: must be a/)]);
});

it('writes a tuple as each draft has it', () => {
  const type = typed({ schema: { type: 'array', prefixItems: [STRING], items: { type: 'number' } } }, Array, Allow());
  expect(fieldOf(type, 'value')).toEqual({ type: 'array', prefixItems: [STRING], items: { type: 'number' } });
  expect(schemaOf(type)['~standard'].jsonSchema.input({ target: 'draft-07' }).properties).toEqual({
    value: { type: 'array', items: [STRING], additionalItems: { type: 'number' } },
  });
});

it("leaves a result's schema as it was", () => {
  const type = typed({ schema: { ...STRING, enum: ['a'] } }, String, IsString());
  expect(jsonOf(type, 'output').properties).toEqual({ value: STRING });
});

it('says why a @Param field got no type', () => {
  const type = typed({ fault: 'JSON cannot carry bigint.' }, Object, Param());
  expect(() => schemaOf(type)).toThrow('Dto.value: "countersign types" cannot describe it: JSON cannot carry bigint.');
});

it('refuses types that come after the class was read, or from another version', () => {
  const type = dtoWith(String, IsString());
  schemaOf(type);
  expect(() => load(type, { fields: { value: { schema: STRING } } })).toThrow('Subject: read before the file');
  expect(() => loadTypes({ format: 2, classes: {} })).toThrow('Run "countersign types" again.');
});
