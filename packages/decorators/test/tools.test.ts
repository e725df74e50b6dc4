import { BaseTool, defineTool, type DefinedTool } from '@countersign/core';
import { bindingOf, collectTools, layersOf } from '@countersign/core/internal';
import { Approval, Param, Tool, ToolContext, ToolParam } from '@countersign/decorators';
import { describe, expect, it } from '@jest/globals';
import { Body, Param as NestParam } from '@nestjs/common';
import { IsNumber } from 'class-validator';

class RefundDto {
  @IsNumber() amount!: number;
}

const only = (source: object): DefinedTool => collectTools(source)[0]!;
const ctx = { callId: 'c1' } as ToolContext;
const run = (tool: DefinedTool, input: unknown): unknown => tool.handler!(input, ctx);

describe('a tool class', () => {
  @Tool({ description: 'Count.', readOnly: true, approval: { approvers: ['editor'] } })
  class HTMLWordCount {
    @ToolParam('Text.') text!: string;
    execute({ callId }: ToolContext): string {
      return `${callId}:${this.text}`;
    }
  }

  it('is named in snake_case and executes on the validated instance', async () => {
    const tool = only(HTMLWordCount);
    expect(tool.toJSON()).toMatchObject({ name: 'html_word_count', description: 'Count.', readOnly: true });
    const result = await bindingOf(tool)!.input.validate!({ text: 'hi' });
    expect(run(tool, 'value' in result && result.value)).toBe('c1:hi');
  });

  it('keeps every layer of its parent, whether or not it is declared again', () => {
    class Silent extends HTMLWordCount {}
    @Approval({ expiresIn: '1h' })
    @Tool({ approval: 'never' })
    class Again extends Silent {
      @Approval({ approvers: ['owner'] })
      override execute(): string {
        return 'again';
      }
    }
    expect(only(Silent).toJSON()).toMatchObject({ name: 'silent', approval: { approvers: ['editor'] } });
    expect(layersOf(only(Again).approval)).toEqual([
      { kind: 'always', approvers: ['editor'] },
      { kind: 'always', approvers: ['owner'] },
      { kind: 'always', expiresIn: '1h' },
    ]);
    expect(layersOf(only(HTMLWordCount).approval)).toHaveLength(1);
  });

  it('fails at start-up, saying what to do', () => {
    @Tool()
    class Injected {
      constructor(readonly db: object) {}
      execute(): void {}
    }
    @Tool()
    class Idle {}
    @Tool()
    class Mixed {
      execute(): void {}
      @Tool() other(): void {}
    }
    @Tool()
    class Stray {
      execute(): void {}
      @Approval() helper(): void {}
    }
    expect(() => only(new HTMLWordCount())).toThrow(/HTMLWordCount: pass the class/);
    expect(() => only(Injected)).toThrow(/Injected: .*constructor parameters.*Put @Tool on a method/);
    expect(() => only(Idle)).toThrow(/Idle: add an execute/);
    expect(() => only(Mixed)).toThrow(/Mixed: @Tool is on the class and on a method/);
    expect(() => only(Stray)).toThrow(/Stray\.helper: @Approval has no effect/);
  });
});

describe('a tool method', () => {
  it('gets its input and context in the order that it asks for', () => {
    class Desk {
      @Tool() issueRefund(input: RefundDto, context: ToolContext): unknown[] {
        return [input, context];
      }
      @Tool() contextFirst(context: ToolContext, input: RefundDto): unknown[] {
        return [input, context];
      }
      @Tool() contextOnly(context: ToolContext): unknown[] {
        return [context];
      }
      @Tool() nothing(): unknown[] {
        return [];
      }
      @Tool({ inputSchema: RefundDto, outputSchema: RefundDto, approval: ({ amount }) => amount > 1 })
      explicit(input: { amount: number }): unknown[] {
        return [input];
      }
      @Tool() route(@Body() input: RefundDto): unknown[] {
        return [input];
      }
    }
    const tools = collectTools(new Desk());
    expect(tools.map((tool) => [tool.name, tool.inputSchema.required, run(tool, 'input')])).toEqual([
      ['issue_refund', ['amount'], ['input', ctx]],
      ['context_first', ['amount'], ['input', ctx]],
      ['context_only', [], [ctx]],
      ['nothing', [], []],
      ['explicit', ['amount'], ['input']],
      ['route', ['amount'], ['input']],
    ]);
    expect(tools[4]!.outputSchema).toMatchObject({ properties: { amount: { type: 'number' } } });
  });

  it('reports the mistake of each method at start-up', () => {
    class Desk {
      @Tool() shapeless(_input: { id: string }): void {}
      @Tool() bare(_id: string): void {}
      @Tool() crowded(_input: RefundDto, _note: string): void {}
      @Tool() routed(@NestParam('id') _id: string): void {}
      @Tool({ aproval: 'always' } as object) misspelt(): void {}
      @Approval() unguarded(): void {}
    }
    const mistakes: string[] = [];
    collectTools(new Desk(), (error) => mistakes.push((error as Error).message));
    expect(mistakes.toSorted()).toEqual([
      expect.stringMatching(/^Desk\.bare: .*must be an object/),
      expect.stringMatching(/^Desk\.crowded: parameter 2/),
      expect.stringMatching(/^Desk\.misspelt: there is no option "aproval"/),
      expect.stringMatching(/^Desk\.routed: Nest's parameter decorators.*@ToolParam/),
      expect.stringMatching(/^Desk\.shapeless: .*inputSchema/),
      expect.stringMatching(/^Desk\.unguarded: @Approval has no effect without @Tool/),
    ]);
  });
});

describe('@Approval', () => {
  it('guards a class of methods, a bound spec, a BaseTool and an override', () => {
    const search = defineTool({ name: 'search', inputSchema: {} });
    @Approval()
    class Desk {
      @Tool() refund(_input: RefundDto): void {}
      @search find(): void {}
    }
    class Branch extends Desk {
      override refund(): void {}
    }
    class Clock extends BaseTool {
      name = 'clock';
      inputSchema = {};
      @Approval<object>({ when: () => true }) call(): void {}
    }
    const kinds = collectTools([new Branch(), new Clock()]).map(({ approval }) => approval.kind);
    expect(kinds).toEqual(['always', 'always', 'dynamic']);
  });

  it('fails at start-up on a class with no tools', () => {
    @Approval()
    class Desk {}
    expect(() => only(Desk)).toThrow(/Desk.*@Tool/);
    expect(() => only(new Desk())).toThrow(/Desk.*@Tool/);
  });
});

describe('a misplaced decorator', () => {
  class Desk {}
  const method = [Desk.prototype, 'pay', { value: () => undefined }];
  const field = [Desk.prototype, 'pay', undefined];

  it.each<[unknown, unknown[], RegExp]>([
    [Approval, method, /Desk\.pay: write @Approval\(\)/],
    [Approval, [Desk], /Desk: write @Approval\(\)/],
    [Tool, [Desk], /Desk: write @Tool\(\)/],
    [Param, field, /Desk\.pay: write @Param\(\)/],
    [Approval(), field, /Desk\.pay: @Approval cannot guard this field/],
    [Approval(), [Desk, ...method.slice(1)], /Desk\.pay: @Approval cannot guard this static member/],
    [Tool(), [Desk.prototype, 'pay', { get: () => 1 }], /Desk\.pay: this accessor cannot be a tool/],
    [Tool({ handler: () => 1 } as object), method, /Remove "handler"/],
    [Param(), [Desk, undefined, 0], /Desk: @Param .* not this parameter/],
    [Param({ optinal: true } as object), field, /Desk\.pay: @Param: there is no option "optinal"/],
    [Param({ enum: [] }), field, /enum must be a list or an enum/],
  ])('fails where it is written (%#)', (decorator, site, message) => {
    expect(() => Reflect.apply(decorator as () => void, undefined, site)).toThrow(message);
  });
});
