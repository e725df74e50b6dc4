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
