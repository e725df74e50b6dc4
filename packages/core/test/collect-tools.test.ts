import { describe, expect, it } from '@jest/globals';
import { BaseTool, defineTool, toolsToJson, type ToolContext } from '@countersign/core';
import { collectTools, declareApproval } from '@countersign/core/internal';

const ctx = { callId: 'call-1' } as ToolContext;
const NO_INPUT = { type: 'object', properties: {}, required: [], additionalProperties: false };

class Clock extends BaseTool {
  name = 'clock';
  description = 'Tell the time.';
  inputSchema = {};
  call(): string {
    return 'noon';
  }
}

class Pay extends BaseTool<{ amount: number }> {
  name = 'pay';
  inputSchema = { amount: Number };
  readonly paid: string[] = [];

  constructor(private readonly limit: number) {
    super();
  }

  get idempotent(): boolean {
    return true;
  }

  approval({ amount }: { amount: number }): boolean {
    return amount > this.limit;
  }

  call({ amount }: { amount: number }, { callId }: ToolContext): void {
    this.paid.push(`${callId}: ${amount}`);
  }
}

describe('BaseTool', () => {
  it('gives the spec that defineTool gives, as an instance or as a class', () => {
    const same = defineTool({ name: 'clock', description: 'Tell the time.', inputSchema: {} });
    expect(JSON.stringify(collectTools([new Clock(), Clock]))).toBe(JSON.stringify([same, same]));
  });

  it('is called, and asked for approval, on its instance', () => {
    const pay = new Pay(100);
    const [tool] = collectTools(pay);
    tool!.handler!({ amount: 5 }, ctx);
    expect(pay.paid).toEqual(['call-1: 5']);
    expect([100, 101].map((amount) => tool!.approvalHandler!({ amount }, ctx))).toEqual([false, true]);
  });

  it('reads options from getters', () => {
    expect(collectTools(new Pay(1))[0]!.idempotent).toBe(true);
  });

  it("cannot relax a parent class's layer of approval", () => {
    class Guarded extends Clock {}
    class Relaxed extends Guarded {
      approval = 'never';
    }
    declareApproval(Guarded.prototype, undefined, { approvers: ['manager'] });
    const policies = collectTools([Relaxed, Clock]).map((tool) => tool.approval);
    expect(policies).toEqual([{ kind: 'always', approvers: ['manager'] }, { kind: 'never' }]);
  });

  it('asks for an instance when the constructor has parameters', () => {
    expect(() => collectTools(Pay)).toThrow('Pay: pass an instance, as in new Pay(...)');
  });

  it('names the class in a mistake', () => {
    class Spaced extends Clock {
      override name = 'wall clock';
    }
    expect(() => collectTools(Spaced)).toThrow('Spaced: name must be');
  });
});

describe('toolsToJson', () => {
  it('lists every form in order, with nothing but name, description and schema', () => {
    const wipe = defineTool({ name: 'wipe', inputSchema: {}, approval: 'always', handler: () => 1 });
    expect(JSON.parse(toolsToJson([new Clock(), [wipe], { name: 'ping', inputSchema: {} }]))).toEqual([
      { name: 'clock', description: 'Tell the time.', argumentsSchema: NO_INPUT },
      { name: 'wipe', description: '', argumentsSchema: NO_INPUT },
      { name: 'ping', description: '', argumentsSchema: NO_INPUT },
    ]);
  });

  it('gives an empty array for no tools', () => {
    expect(toolsToJson([])).toBe('[]');
  });
});

it('reports everything that is not a tool, and keeps the rest', () => {
  class Orders {}
  const mistakes: string[] = [];
  const tools = collectTools([undefined, Orders, Clock, new Orders(), {}], (error) => mistakes.push(String(error)));
  expect(tools.map((tool) => tool.name)).toEqual(['clock']);
  expect(mistakes.map((mistake) => /: (.*) is not a tool/.exec(mistake)?.[1])).toEqual([
    'undefined',
    'Orders',
    'Orders',
    'An object with no name',
  ]);
});
