import { Approval, Param, schemaOf, Tool, ToolContext } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { describe, expect, it } from '@jest/globals';
import { Exclude, Expose, instanceToPlain, Transform, Type } from 'class-transformer';
import { IsInt, IsString, ValidateBy } from 'class-validator';
import { randomUUID } from 'node:crypto';

const principal = { id: 'ada' };

describe('a call', () => {
  it('gets a fresh instance, on which a model cannot set a field without @Param', async () => {
    const seen: unknown[] = [];
    @Tool()
    class Greet {
      @Param() name!: string;
      admin = false;
      greeted: string[] = [];
      execute(): void {
        this.greeted.push(this.name);
        seen.push([this.admin, this.greeted]);
      }
    }
    const runtime = createRuntime({ tools: [Greet] });
    await runtime.call({ name: 'greet', arguments: { name: 'a' } });
    await runtime.call({ name: 'greet', arguments: { name: 'b' } });
    expect(await runtime.call({ name: 'greet', arguments: { name: 'c', admin: true } })).toMatchObject({
      error: { code: 'invalid_arguments', issues: [{ path: 'admin' }] },
    });
    expect(seen).toEqual([
      [false, ['a']],
      [false, ['b']],
    ]);
  });

  it('runs with a DTO that has no rules, and with no input', async () => {
    class Empty {}
    class Desk {
      @Tool() empty(input: Empty): boolean {
        return input instanceof Empty;
      }
      @Tool() ping(): string {
        return 'pong';
      }
      @Tool() whoami(ctx: ToolContext): unknown {
        return ctx.principal?.id;
      }
    }
    const runtime = createRuntime({ tools: [new Desk()] });
    const results = await Promise.all(
      ['empty', 'ping', 'whoami'].map((name) => runtime.call({ name, arguments: {}, principal })),
    );
    expect(results.map(({ content }) => content)).toEqual(['true', 'pong', 'ada']);
  });

  it('does not run when an async rule refuses', async () => {
    const sold: string[] = [];
    @Tool()
    class Sell {
      @Param() @ValidateBy({ name: 'inStock', validator: { validate: async (sku) => sku === 'A' } }) sku!: string;
      execute(): void {
        sold.push(this.sku);
      }
    }
    const runtime = createRuntime({ tools: [Sell] });
    for (const sku of ['A', 'B']) await runtime.call({ name: 'sell', arguments: { sku } });
    expect(sold).toEqual(['A']);
  });
});

describe('an approval', () => {
  it.each(['above', 'below'])(
    'applies, and the wrapper runs, when another decorator wraps the method %s',
    async (name) => {
      const effects: string[] = [];
      const Logged: MethodDecorator = (_, __, { value }: PropertyDescriptor): PropertyDescriptor => ({
        value(...args: unknown[]): unknown {
          effects.push('wrapper');
          return value.apply(this, args);
        },
      });
      class Desk {
        @Logged @Approval() @Tool() above(): void {
          effects.push('above');
        }
        @Tool() @Approval() @Logged below(): void {
          effects.push('below');
        }
      }
      const runtime = createRuntime({ tools: [new Desk()] });
      const call = await runtime.call({ name, arguments: {}, principal });
      if (call.status !== 'waiting') throw new Error(call.content);
      expect(effects).toEqual([]);
      await runtime.approvals.approve(call.approvalId, { by: principal });
      await runtime.resume(call.sessionId);
      expect(effects).toEqual(['wrapper', name]);
    },
  );

  it('shows the validated fields only, and runs with the values that were shown', async () => {
    class Cash {}
    const ran: unknown[] = [];
    @Tool()
    @Approval<Restock>({ when: ({ bottles }) => bottles > 20 })
    class Restock {
      @Param() @Expose({ name: 'crates' }) @Transform(({ value }) => value * 12) bottles!: number;
      @Param() id: string = randomUUID();
      @Param()
      @Type(() => Object, { discriminator: { property: 'kind', subTypes: [{ name: 'cash', value: Cash }] } })
      pay!: Cash;
      scratch = randomUUID();
      execute(): void {
        ran.push({ crates: this.bottles, id: this.id, pay: this.pay instanceof Cash && { kind: 'cash' } });
      }
    }
    const runtime = createRuntime({ tools: [Restock] });
    const call = await runtime.call({ name: 'restock', arguments: { crates: 2, pay: { kind: 'cash' } }, principal });
    if (call.status !== 'waiting') throw new Error(call.content);
    const { input } = await runtime.approvals.get(call.approvalId);
    expect(input).toEqual({ crates: 24, id: expect.any(String), pay: { kind: 'cash' } });
    await runtime.approvals.approve(call.approvalId, { by: principal });
    await runtime.resume(call.sessionId);
    expect(ran).toEqual([input]);
  });
});

describe('a result', () => {
  class User {
    @IsInt() @Expose({ name: 'user_id' }) id: number = 7;
    @IsString() @Exclude({ toPlainOnly: true }) password: string = 'hunter2';
    @IsString() @Transform(({ value }) => String(value).toUpperCase(), { toPlainOnly: true }) name: string = 'ada';
    @Expose() get label(): string {
      return `#${this.id}`;
    }
  }
  @Exclude()
  class Secretive {
    @Expose() shown = 1;
    @Expose({ groups: ['admin'] }) forAdmins = 2;
    hidden = 3;
    @Expose() total(): number {
      return 6;
    }
  }
  class Team {
    @Type(() => User) lead: object = { id: 1, password: 'hunter2' };
    @Type(() => User) members: object[] = [{ id: 2, password: 'hunter2' }, new User()];
    @Type(() => Team) parent?: object;
  }

  async function show(value: unknown, outputSchema?: object): Promise<{ status: string; content: string }> {
    class Desk {
      @Tool({ outputSchema: outputSchema as never }) show(): unknown {
        return value;
      }
    }
    return createRuntime({ tools: [new Desk()], onError: () => undefined }).call({ name: 'show', arguments: {} });
  }

  it.each([new User(), new Secretive(), Object.assign(new Team(), { parent: { lead: { password: 'hunter2' } } })])(
    'is shown as class-transformer shows it (%#)',
    async (value) => {
      const { content } = await show({ value });
      expect(JSON.parse(content)).toEqual(JSON.parse(JSON.stringify({ value: instanceToPlain(value) })));
      expect(content).not.toContain('hunter2');
    },
  );

  it('hides what toJSON hides, as well as what is excluded', async () => {
    class Card {
      number = '4242';
      @Exclude() pin = '1234';
      @Type(() => User) owner: object = { password: 'hunter2', name: 'ada' };
      toJSON(): object {
        return { ...this, number: '****' };
      }
    }
    expect(JSON.parse((await show(new Card())).content)).toEqual({ number: '****', owner: { name: 'ADA' } });
  });

  it('is refused when it has a cycle through plain objects', async () => {
    const parent = { parent: {} };
    parent.parent = parent;
    expect(await show(Object.assign(new Team(), { parent }))).toMatchObject({
      content: expect.stringMatching(/circular/),
    });
  });

  it.each([
    ['a DTO class', User],
    ['schemaOf', schemaOf(User)],
  ])('is checked as shown against %s', async (_, outputSchema) => {
    expect(await show(new User(), outputSchema)).toMatchObject({ status: 'ok' });
    const leak = await show({ user_id: 7, name: 'ada', password: 'hunter2' }, outputSchema);
    expect(leak).toMatchObject({ error: { code: 'invalid_output' } });
    expect(leak.content).not.toContain('hunter2');
  });
});
