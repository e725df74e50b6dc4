import * as decorators from '@countersign/decorators';
import { collectTools } from '@countersign/core/internal';
import { describe, expect, it } from '@jest/globals';
import * as validator from 'class-validator';
import ts from 'typescript';
import { jsonOf, read } from './reading.js';

/** Compiles a class declaration named `Subject` as an application's compiler would. */
function compile(source: string, options: ts.CompilerOptions): new () => object {
  const compilerOptions = { target: ts.ScriptTarget.ES2022, experimentalDecorators: true, ...options };
  const { outputText } = ts.transpileModule(source, { compilerOptions });
  const { Tool, Param, Approval, ToolContext } = decorators;
  const scope = { Tool, Param, Approval, ToolContext, IsString: validator.IsString };
  return new Function(...Object.keys(scope), `${outputText}; return Subject;`)(...Object.values(scope));
}

describe.each([
  [true, true],
  [true, false],
  [false, true],
  [false, false],
])('useDefineForClassFields %s, emitDecoratorMetadata %s', (useDefineForClassFields, emitDecoratorMetadata) => {
  const options = { useDefineForClassFields, emitDecoratorMetadata };

  it('gives the same schema and instance from explicit types', async () => {
    const Subject = compile(
      `class Paged { @Param({ type: Number }) size: number = 20; }
       @Tool() class Subject extends Paged {
         @IsString({ each: true }) tags!: string[];
         @Param({ type: String, optional: true }) note?: string;
         execute() {}
       }`,
      options,
    );
    expect(collectTools(Subject)[0]!.inputSchema).toEqual({
      type: 'object',
      properties: {
        size: { type: 'number', default: 20 },
        tags: { type: 'array', items: { type: 'string' } },
        note: { type: 'string' },
      },
      required: ['tags'],
      additionalProperties: false,
    });
    expect({ ...(await read(Subject, { tags: [], size: null, note: null })) }).toStrictEqual({ size: 20, tags: [] });
  });

  it.each([ts.ScriptTarget.ES2020, ts.ScriptTarget.ES2022])(
    'tells constant defaults from computed, for target %d',
    (target) => {
      const Subject = compile(
        `const PAGE_SIZE = 20;
       const limits = { SORT: 'name' };
       const clock = { month: new Date().getMonth() };
       enum Order { Asc = 'asc' }
       const weekday = () => new Date().getDay();
       class Clock { static get today() { return new Date().toISOString().slice(0, 10); } }
       class Base { @Param({ type: Number }) replaced = 7; @Param({ type: Number }) assigned = 7; }
       class Subject extends Base {
         @Param({ type: String }) text = 'now(), "day" = 1; // or not';
         @Param({ type: Number }) size = (PAGE_SIZE + 1) * 2; // Twice(a page).
         @Param({ type: Number }) year = ${new Date().getFullYear()};
         @Param({ type: String }) order = Order.Asc;
         @Param({ type: String }) sort = limits.SORT;
         @Param({ type: Object }) range = { from: -1.5, to: [true, null] };

         @Param({ type: Number }) day = weekday();
         @Param({ type: Boolean }) isSunday = weekday() === 0;
         @Param({ type: Number }) month = clock.month;
         @Param({ type: Number }) sameDay = this.day;
         @Param({ type: String }) label = \`day \${weekday()}\`;
         @Param({ type: String }) today = Clock.today;
         @Param({ type: Number }) local = 0;
         @Param({ type: Number }) rate = 1;
         @Param({ type: [Number] }) days = [0];
         replaced = weekday();
         constructor() {
           super();
           const DAY = weekday();
           this.local = DAY;
           if (DAY === 0) this.rate = 2;
           this.days.push(DAY);
           Object.assign(this, { assigned: weekday() });
         }
       }`,
        { ...options, target },
      );
      const { properties, required } = jsonOf(Subject);
      const advertised = Object.keys(properties!).filter((name) => 'default' in properties![name]!);
      expect(advertised).toEqual(['text', 'size', 'year', 'order', 'sort', 'range']);
      expect(required).toEqual([]);
    },
  );

  it('runs methods with an explicit schema or no parameters', () => {
    const Subject = compile(
      `class Dto { @IsString() id!: string; }
       class Subject {
         @Tool({ inputSchema: Dto }) find(input: Dto, ctx: ToolContext) { return [input, ctx]; }
         @Tool() async ping() { return 'pong'; }
       }`,
      options,
    );
    const [find, ping] = collectTools(new Subject());
    expect(find!.handler!('input', 'ctx' as never)).toEqual(['input', 'ctx']);
    expect(ping!.inputSchema.properties).toEqual({});
  });
});

describe('without design:type, as under tsx', () => {
  it.each(['text!: string', "text: string = 'a'"])('names the property and the fix for @Param() %s', (field) => {
    const Subject = compile(`class Subject { @Param() ${field}; }`, {});
    expect(() => jsonOf(Subject)).toThrow(/Subject\.text: cannot tell the type.*tsx.*@Param\(\{ type: String \}\)/);
  });

  it.each(['input: object', '...args: unknown[]', 'input = {}'])('asks for inputSchema for find(%s)', (parameters) => {
    const Subject = compile(`class Subject { @Tool() find(${parameters}) {} }`, {});
    expect(() => collectTools(new Subject())).toThrow(/Subject\.find: .*inputSchema/);
  });
});

it.each([
  '@Tool() class Subject {}',
  'class Subject { @Tool() find() {} }',
  'class Subject { @Approval() find() {} }',
  'class Subject { @Param() text = ""; }',
])('says how to leave standard decorators for %s', (source) => {
  expect(() => compile(source, { experimentalDecorators: false })).toThrow(/TC39.*"experimentalDecorators"/);
});
