import { describe, expect, it } from '@jest/globals';
import { Approval, Tool, ToolContext, ToolParam } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { Transform } from 'class-transformer';
import { IsInt, IsOptional, IsString, Min } from 'class-validator';
import { z } from 'zod';

const principal = { id: 'ann' };
let counter = 0;

class Change {
  @IsString() @Transform(({ value }) => `${value}!`) note!: string;
  @IsInt() stamp = ++counter;
}

class Paging {
  @IsOptional() @IsInt() @Min(1) page?: number;
}

function open() {
  const seen: unknown[][] = [];
  class Orders {
    @Tool()
    @Approval<{ id: number }>({ when: ({ id }) => id > 10, editable: ['id'] })
    update(@ToolParam({ name: 'id', description: 'The order.' }) id: number, change: Change, ctx: ToolContext) {
      seen.push([id, change, ctx.principal]);
    }

    @Tool()
    find(
      @ToolParam({ name: 'since', optional: true }) since: Date,
      @ToolParam({ name: 'tags', type: [String], optional: true }) tags: string[] = ['all'],
    ) {
      seen.push([since, tags]);
    }

    @Tool()
    both(change: Change, paging: Paging) {
      seen.push([change, paging]);
    }

    @Tool({ inputSchema: z.object({ count: z.number().default(2) }) })
    mixed(@ToolParam({ name: 'id' }) id: string, input: { count: number }) {
      seen.push([id, input]);
    }
  }
  const runtime = createRuntime({ tools: [new Orders()] });
  return { runtime, seen, call: (name, args) => runtime.call({ name, arguments: args, principal }) };
}

describe('a method with several parameters', () => {
  it('has one flat schema', async () => {
    const [{ inputSchema }] = await open().runtime.tools({ principal });
    expect(inputSchema).toEqual({
      type: 'object',
      properties: {
        id: { type: 'number', description: 'The order.' },
        note: { type: 'string' },
        stamp: { type: 'integer' },
      },
      required: ['id', 'note'],
      additionalProperties: false,
    });
  });

  it('gives each parameter its own value', async () => {
    const { call, seen } = open();
    await call('find', { since: '2027-01-02T00:00:00Z' });
    await call('both', { note: 'n', stamp: 1, page: 2 });
    await call('mixed', { id: 'A' });
    expect(seen).toEqual([
      [new Date('2027-01-02'), ['all']],
      [{ note: 'n!', stamp: 1 }, { page: 2 }],
      ['A', { count: 2 }],
    ]);
    expect(seen[1].map((value) => value.constructor)).toEqual([Change, Paging]);
  });

  it('hands over the instance that a schema makes, and lends the policy its getters', async () => {
    class Money {
      #limit = 100;
      constructor(readonly cents: number) {}
      get isLarge() {
        return this.cents > this.#limit;
      }
    }
    class Till {
      @Tool({ inputSchema: z.object({ cents: z.number() }).transform(({ cents }) => new Money(cents)) })
      @Approval<Money>((input) => input.isLarge)
      pay(@ToolParam({ name: 'id' }) _id: string, money: Money) {
        return money.isLarge;
      }
    }
    const runtime = createRuntime({ tools: [new Till()] });
    const pay = (cents) => runtime.call({ name: 'pay', arguments: { id: 'A', cents }, principal });
    expect([(await pay(1)).value, (await pay(101)).status]).toEqual([false, 'waiting']);
  });

  it('reports what is wrong with every parameter at once', async () => {
    const { call, seen } = open();
    expect([(await call('both', { page: 0 })).content, seen]).toEqual([expect.stringMatching(/note[^]*page/), []]);
  });

  it('runs after an edit, with the default that was shown and each transform applied once', async () => {
    const { runtime, call, seen } = open();
    const { approvalId, sessionId } = await call('update', { id: 11, note: 'n' });
    const { input } = await runtime.approvals.approve(approvalId, { by: principal, edit: { id: 12 } });
    await runtime.resume(sessionId);
    expect(seen).toEqual([[12, { note: 'n!', stamp: input.stamp }, principal]]);
  });

  it('names each parameter that is declared wrongly', () => {
    class Wrong {
      @Tool() unnamed(@ToolParam('The order.') _id: number) {}
      @Tool() undeclared(@ToolParam({ name: 'id' }) _id: number, _note: string) {}
      @Tool() untyped(@ToolParam({ name: 'ids' }) _ids: string[]) {}
      @Tool() clashing(@ToolParam({ name: 'note' }) _note: number, _change: Change) {}
    }
    expect(() => createRuntime({ tools: [new Wrong()] })).toThrow(
      /unnamed: parameter 1 needs a name[^]*undeclared: parameter 2 would get no value[^]*untyped\.ids: [^]*clashing: "note" is of type number in parameter 1/,
    );
  });
});
