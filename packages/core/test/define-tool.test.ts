import { describe, expect, it } from '@jest/globals';
import { z } from 'zod';
import { defineTool, type ToolContext, type ToolOptions } from '@countersign/core';
import { collectTools } from '@countersign/core/internal';

const ctx = { callId: 'call-1' } as ToolContext;
const search = defineTool({ name: 'search', inputSchema: { query: String } });
const define = (options: object) => defineTool({ name: 'search', inputSchema: {}, ...options } as ToolOptions);

describe('a spec', () => {
  it('has no description, no approval and its name as its binding ID, unless told otherwise', () => {
    expect(JSON.parse(JSON.stringify(search))).toEqual({
      name: 'search',
      description: '',
      inputSchema: {
        type: 'object',
        properties: { query: { type: 'string' } },
        required: ['query'],
        additionalProperties: false,
      },
      approval: { kind: 'never' },
      bindingId: 'search',
    });
  });

  it('keeps its binding ID when the tool is renamed', () => {
    expect(define({ name: 'find', bindingId: 'search' }).toJSON()).toMatchObject({ name: 'find', bindingId: 'search' });
  });

  it('cannot be changed at any depth', () => {
    const tool = define({ inputSchema: { page: { size: Number } }, approval: { approvers: ['manager'] } });
    expect(Reflect.set(tool, 'name', 'other')).toBe(false);
    expect(Reflect.set(tool, 'handler', () => 1)).toBe(false);
    expect(Reflect.set(tool.approval, 'kind', 'never')).toBe(false);
    expect(Reflect.set(tool.approval.approvers!, 1, 'guest')).toBe(false);
    expect(Reflect.set(tool.inputSchema.properties!.page!.properties!.size!, 'type', 'string')).toBe(false);
  });

  it("neither freezes nor follows the caller's objects", () => {
    const inputSchema = { type: 'object', properties: { a: { type: 'string' } } };
    const approvers = ['manager'];
    const tool = define({ inputSchema, approval: { approvers } });
    inputSchema.properties.a.type = 'number';
    approvers.push('guest');
    expect(tool.inputSchema.properties).toEqual({ a: { type: 'string' } });
    expect(tool.approval.approvers).toEqual(['manager']);
  });

  it('comes back from its JSON unbound and otherwise the same', () => {
    const options = { readOnly: true, idempotent: false, timeoutMs: 5, version: 2, sensitive: ['card.number'] };
    const inputSchema = z.object({ card: z.object({ number: z.string() }) });
    const tool = define({ ...options, inputSchema, outputSchema: [Number], handler: () => [1] });
    const copy = defineTool(JSON.parse(JSON.stringify(tool)));
    expect(JSON.stringify(copy)).toBe(JSON.stringify(tool));
    expect({ ...copy }).toMatchObject({ ...options, outputSchema: { type: 'array', items: { type: 'number' } } });
    expect(copy.handler).toBeUndefined();
  });

  it.each(['a', 'stock.count', 'A-b_9', 'x'.repeat(128)])('may be named %s', (name) => {
    expect(define({ name }).name).toBe(name);
  });
});

describe('binding', () => {
  it.each([
    ['bind', search.bind(({ query }) => query.length)],
    ['a call', search(({ query }) => query.length)],
  ])('by %s gives a frozen copy and leaves the spec unbound', (_, bound) => {
    expect(bound.handler!({ query: 'four' }, ctx)).toBe(4);
    expect(Object.isFrozen(bound)).toBe(true);
    expect(JSON.stringify(bound)).toBe(JSON.stringify(search));
    expect(search.handler).toBeUndefined();
  });

  it('again replaces the handler in the copy only, and keeps the predicate', () => {
    const approval = () => true;
    const first = define({ approval, handler: () => 'first' });
    const second = first.bind(() => 'second');
    expect([first.handler!({}, ctx), second.handler!({}, ctx)]).toEqual(['first', 'second']);
    expect(second.approvalHandler).toBe(approval);
  });

  it('refuses anything but a function', () => {
    expect(() => search.bind('handler' as never)).toThrow('Tool "search": bind takes a function.');
  });
});

describe('a spec as a decorator', () => {
  class Library {
    constructor(private readonly shelf: string) {}

    @search
    find(input: { query: string }, { callId }: ToolContext): string {
      return `${this.shelf}/${input.query}/${callId}`;
    }
  }
  const run = (instance: object): unknown => collectTools(instance)[0]!.handler!({ query: 'q' }, ctx);

  it('binds the method to each instance', () => {
    expect([run(new Library('a')), run(new Library('b'))]).toEqual(['a/q/call-1', 'b/q/call-1']);
    expect(JSON.stringify(collectTools(new Library('a')))).toBe(JSON.stringify([search]));
  });

  it('leaves the method an ordinary method', () => {
    expect(new Library('a').find({ query: 'q' }, ctx)).toBe('a/q/call-1');
  });

  it("runs a subclass's override", () => {
    class Archive extends Library {
      override find(): string {
        return 'archived';
      }
    }
    expect(run(new Archive('a'))).toBe('archived');
  });

  it("keeps the parent's approval when an override is declared with a laxer spec", () => {
    const guarded = defineTool({ name: 'search', inputSchema: {}, approval: 'always' });
    class Parent {
      @guarded find(): void {}
    }
    class Child extends Parent {
      @search override find(): void {}
    }
    expect(collectTools(new Child()).map((tool) => tool.approval)).toEqual([{ kind: 'always' }]);
  });

  it('asks for an instance when given the class', () => {
    expect(() => collectTools(Library)).toThrow('Library: pass an instance');
  });

  it('refuses a static method, and a method declared twice', () => {
    expect(() => {
      class Shelf {
        @search static find(): void {}
      }
      return Shelf;
    }).toThrow('Shelf.find: a tool must be an instance method');
    expect(() => {
      class Shelf {
        @search @search find(): void {}
      }
      return Shelf;
    }).toThrow('Shelf.find: it is declared as a tool twice');
  });

  it('names the compiler setting under standard decorators', () => {
    expect(() => Reflect.apply(search, undefined, [() => 1, { kind: 'method' }])).toThrow('experimentalDecorators');
  });
});

describe('a mistake in the options', () => {
  it.each<[object, string]>([
    [{ name: '' }, 'name must be 1 to 128'],
    [{ name: 'two words' }, 'name must be 1 to 128'],
    [{ name: 'search\n' }, 'name must be 1 to 128'],
    [{ name: 'x'.repeat(129) }, 'name must be 1 to 128'],
    [{ aproval: 'always' }, 'Tool "search": there is no option "aproval"'],
    [{ inputSchema: undefined }, 'Use {} for a tool with no input'],
    [{ inputSchema: String }, 'input must be an object'],
    [{ inputSchema: z.array(z.string()) }, 'input must be an object'],
    [{ outputSchema: 5 }, 'not a schema'],
    [{ description: 5 }, 'description must be text'],
    [{ bindingId: '' }, 'bindingId must be'],
    [{ handler: 'run' }, 'handler must be a function'],
    [{ readOnly: 'yes' }, 'readOnly must be true or false'],
    [{ timeoutMs: 0 }, 'timeoutMs must be'],
    [{ timeoutMs: 2 ** 31 }, 'timeoutMs must be'],
    [{ version: NaN }, 'version must be'],
    [{ sensitive: ['pin'] }, 'sensitive names "pin"'],
  ])('%j fails at definition', (options, message) => {
    expect(() => define(options)).toThrow(TypeError);
    expect(() => define(options)).toThrow(message);
  });
});
