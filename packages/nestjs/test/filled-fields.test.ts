import { describe, expect, it } from '@jest/globals';
import { Approval, Tool } from '@countersign/decorators';
import { memoryStore } from '@countersign/loop';
import { Injectable, ValidationPipe } from '@nestjs/common';
import { plainToInstance, Type } from 'class-transformer';
import { IsInt, IsOptional, IsString, ValidateNested } from 'class-validator';
import { approvalIdOf, boot, mia } from './app.js';

let counter = 0;

class Line {
  @IsOptional() @IsString() depot?: string;
  @IsOptional() @IsInt() serial: number = ++counter;
}

class Order {
  @IsInt() amount!: number;
  @IsOptional() @IsString() region?: string;
  @IsOptional() @IsString() currency: string = 'EUR';
  @IsOptional() @IsInt() key: number = ++counter;
  @ValidateNested({ each: true }) @Type(() => Line) lines!: Line[];
}

const stock = () => new ValidationPipe({ transform: true });
const pipeOf = (change) => ({ transform: (value) => (change(value), value) });
const building = (change) => ({
  transform: (value, { metatype }) => pipeOf(change).transform(plainToInstance(metatype, value)),
});
const PLACES = {
  'before the ValidationPipe': (change) => [pipeOf(change), stock()],
  'after the ValidationPipe': (change) => [stock(), pipeOf(change)],
  'with no ValidationPipe': (change) => [pipeOf(change)],
  'that builds the DTO': (change) => [building(change)],
};

/** An order that waits. `finish` approves and resumes it. */
async function order(pipes, store = memoryStore()) {
  const placed = [];
  @Injectable()
  class Shop {
    @Tool() @Approval({ approvers: ['manager'], editable: ['amount'] }) order(input: Order) {
      placed.push(JSON.parse(JSON.stringify(input)));
    }
  }
  const { call, runtime } = await boot({
    providers: [Shop],
    options: { worker: false, store },
    prepare: (app) => app.useGlobalPipes(...pipes),
  });
  const waiting = await call('order', { amount: 5, lines: [{}] });
  const { input: shown } = await runtime.approvals.get(approvalIdOf(waiting));
  async function finish(edit) {
    await runtime.approvals.approve(approvalIdOf(waiting), { by: mia, edit });
    return (await runtime.resume(waiting.sessionId)).calls[0];
  }
  return { shown, placed, finish };
}

const CHANGED = { status: 'denied', reason: 'changed' };

describe.each(Object.entries(PLACES))('a pipe %s', (_, pipesOf) => {
  describe.each([
    ['a field', (input, value) => (input.region = value)],
    ['a nested field', (input, value) => (input.lines[0].depot = value)],
  ])('that fills %s', (_, fill) => {
    it.each([
      ['north', 'south'],
      ['north', undefined],
      [undefined, 'south'],
    ])('stops the call when %s becomes %s', async (value, later) => {
      const { placed, finish } = await order(pipesOf((input) => fill(input, value)));
      value = later;
      expect(await finish()).toMatchObject(CHANGED);
      expect(placed).toEqual([]);
    });

    it.each([undefined, { amount: 3 }])('runs with the defaults that were shown, given the edit %j', async (edit) => {
      const { shown, placed, finish } = await order(pipesOf((input) => fill(input, 'north')));
      await finish(edit);
      expect(JSON.stringify(shown)).toContain('north');
      expect(placed).toEqual([{ ...shown, ...edit }]);
    });

    it('cannot bring in a new value with an edit', async () => {
      let value = 'north';
      const { placed, finish } = await order(pipesOf((input) => fill(input, value)));
      value = 'south';
      await expect(finish({ amount: 3 })).rejects.toMatchObject({ code: 'invalid_edit' });
      expect(placed).toEqual([]);
    });
  });
});

describe('a default', () => {
  it.each(Object.entries(PLACES).slice(0, 3))('is not restored over the value of a pipe %s', async (_, pipesOf) => {
    let override = {};
    const { placed, finish } = await order(pipesOf((input) => Object.assign(input, override)));
    override = { currency: 'USD' };
    expect(await finish()).toMatchObject(CHANGED);
    expect(placed).toEqual([]);
  });

  const deriving = () => [stock(), pipeOf((input) => (input.region = `region ${(input.key *= 2)}`))];

  it.each([undefined, { amount: 3 }])('that is computed reaches later pipes again, given the edit %j', async (edit) => {
    const { shown, placed, finish } = await order(deriving());
    await finish(edit);
    expect(placed).toEqual([{ ...shown, ...edit }]);
  });

  it.each([undefined, { amount: 3 }])('that version 0.1.0 stored still runs, given the edit %j', async (edit) => {
    // That version took every value that the model had left out for a default, as the last pipe gave it.
    const store = memoryStore();
    const append = store.append.bind(store);
    let rewritten = 0;
    const asReleased = (_key, value) => {
      if (!value?.defaults || value.changes) return value;
      const { amount, lines, ...rest } = value.input;
      const paths = [...Object.entries(rest), ['lines.0.serial', lines[0].serial]];
      rewritten++;
      return { ...value, defaults: paths.map(([path, value]) => ({ path: path.split('.'), value })) };
    };
    store.append = (...args) => append(...JSON.parse(JSON.stringify(args), asReleased));
    const { shown, placed, finish } = await order(deriving(), store);
    await finish(edit);
    expect([rewritten, placed]).toEqual([1, [{ ...shown, ...edit }]]);
  });
});
