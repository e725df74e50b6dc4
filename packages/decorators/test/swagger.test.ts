import { Param, schemaOf } from '@countersign/decorators';
import { dtoSchema, notesOf } from '@countersign/decorators/internal';
import { defineTool } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { describe, expect, it, jest } from '@jest/globals';
import * as swagger from '@nestjs/swagger';
import { before } from '@nestjs/swagger/plugin';
import { Exclude, plainToInstance, Type } from 'class-transformer';
import * as cv from 'class-validator';
import ts from 'typescript';
import { fieldsOf } from '../src/fields-of.js';
import { dtoWith, fieldOf, issuesOf, jsonOf, read } from './reading.js';

const { ApiHideProperty, ApiProperty, ApiPropertyOptional, OmitType, PartialType } = swagger;
const TARGET = { target: 'draft-2020-12' };

jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined);

describe('a class with Swagger fields and no rules', () => {
  class Author {
    @ApiProperty() name!: string;
  }
  class Post {
    @ApiProperty({ description: 'The title.' }) title!: string;
    @ApiPropertyOptional({ enum: ['draft', 'live'] }) status?: string;
    @ApiProperty({ type: [Author] }) authors!: Author[];
    @ApiPropertyOptional({ type: Number, nullable: true }) rank?: number | null;
    @ApiProperty({ readOnly: true }) id!: number;
    @ApiHideProperty() @ApiProperty() secret!: string;
    @Exclude() @ApiProperty() hash!: string;
    @ApiProperty() get slug(): string {
      return this.title;
    }
  }

  it('takes the fields that a client may send, by their documented types', async () => {
    expect(jsonOf(Post)).toEqual({
      type: 'object',
      properties: {
        title: { type: 'string', description: 'The title.' },
        status: { type: 'string', enum: ['draft', 'live'] },
        authors: { type: 'array', items: jsonOf(Author) },
        rank: { type: ['number', 'null'] },
      },
      required: ['title', 'authors'],
      additionalProperties: false,
    });
    const post = await read(Post, { title: 't', authors: [{ name: 'Ada' }], rank: null });
    expect([post.authors[0] instanceof Author, post.rank]).toEqual([true, null]);
    expect(await issuesOf(Post, { title: 1, status: 'gone', authors: [], id: 1 })).toEqual([
      'id: is not a field; use title, status, authors, rank',
      'title: must be a string',
      'status: must be one of: "draft", "live"',
    ]);
  });

  it('keeps them through mapped types', () => {
    const { properties, required } = jsonOf(PartialType(OmitType(Post, ['rank', 'status', 'slug'])));
    expect([Object.keys(properties!), required]).toEqual([['title', 'authors'], []]);
    expect(properties!.authors).toMatchObject({ type: 'array', items: { required: ['name'] } });
  });

  it('does not close an object that @IsObject leaves open, or a result', () => {
    expect(fieldOf(dtoWith(Author, cv.IsObject()), 'value')).toEqual({ type: 'object', additionalProperties: true });
    expect(jsonOf(dtoWith(Author, cv.IsDefined()), 'output').properties).toEqual({ value: {} });
  });

  it('warns that nothing else is checked, unless the option asks for just that', () => {
    expect(notesOf(Author, {})).toEqual([{ dto: 'Author', notes: [expect.stringMatching(/^name: .*no rules/)] }]);
    expect(notesOf(Author, { documentedFields: true })).toEqual([]);
  });
});

describe('a documented field beside validated ones', () => {
  class Line {
    @cv.IsInt() qty!: number;
    @ApiPropertyOptional() memo?: string;
  }
  class Invoice {
    @cv.IsArray() @cv.ValidateNested() @Type(() => Line) lines!: Line[];
    @ApiProperty() payee: string = 'house';
    @ApiPropertyOptional() @cv.IsBoolean({ groups: ['admin'] }) paid?: boolean;
  }
  const sent = { lines: [{ qty: 1, memo: 'm' }], payee: 'Ada', paid: true };

  it('stays closed, and a note names it and the option', async () => {
    expect(await issuesOf(Invoice, sent)).toEqual([
      'payee: is not a field; use lines, paid',
      'lines.0.memo: is not a field; use qty',
    ]);
    expect(notesOf(Invoice, {})).toEqual([
      { dto: 'Invoice', notes: [expect.stringMatching(/^payee: .*documentedFields: true/)] },
      { dto: 'Line', notes: [expect.stringMatching(/^memo: /)] },
    ]);
  });

  it('is shown to the approver only where it was admitted', async () => {
    const approval = { approvers: ['manager'] };
    const handled: unknown[] = [];
    const toolOf = (name: string, documentedFields: boolean) =>
      defineTool({
        name,
        approval,
        inputSchema: schemaOf(Invoice, { documentedFields }),
        handler: (dto) => handled.push(dto),
      });
    const runtime = createRuntime({ tools: [toolOf('open', true), toolOf('closed', false)] });
    const open = await runtime.call({ name: 'open', arguments: sent });
    const closed = await runtime.call({ name: 'closed', arguments: { lines: [], paid: true } });
    expect((await runtime.approvals.get(open.approvalId!))!.input).toEqual(sent);
    expect((await runtime.approvals.get(closed.approvalId!))!.input).toEqual({ lines: [], paid: true });

    await runtime.approvals.approve(open.approvalId!, { by: { id: 'boss', roles: ['manager'] } });
    await runtime.resume(open.sessionId);
    expect(handled).toEqual([sent]);
  });

  it("is listed for an instance that an application's pipe made", () => {
    schemaOf(Invoice, { documentedFields: true });
    expect(fieldsOf(plainToInstance(Invoice, sent))!.map(([name]) => name)).toEqual(['lines', 'paid', 'payee']);
  });

  it('is not admitted when its rules are in another group', () => {
    const schema = dtoSchema(Invoice, { documentedFields: true, groups: ['user'], always: true });
    expect(Object.keys(schema['~standard'].jsonSchema.input(TARGET).properties!)).toEqual(['lines', 'payee']);
  });
});

it("checks Swagger's enum and integer only where the type comes from Swagger", async () => {
  class Plan {
    @ApiProperty({ enum: ['a', 'b'], isArray: true }) @cv.IsArray() tiers!: string[];
    @ApiProperty({ type: 'integer' }) @cv.IsDefined() seats!: number | string;
    @ApiProperty({ enum: ['a', 'b'] }) @cv.IsString() code!: string;
    @ApiProperty({ type: 'integer' }) @cv.IsDefined() price!: number;
  }
  expect(await issuesOf(Plan, { tiers: ['c'], seats: 1.5, code: 'c', price: 1.5 })).toEqual([
    'tiers.0: must be one of: "a", "b"',
    'seats: must be an integer',
  ]);
});

it('reads a type that is not defined yet as unknown', () => {
  const notYet = (): never => {
    throw new ReferenceError('Cannot access Later before initialization');
  };
  expect(fieldOf(dtoWith(Object, ApiProperty({ type: notYet }), cv.IsString()), 'value')).toEqual({ type: 'string' });
  expect(() => schemaOf(dtoWith(Object, ApiProperty({ type: notYet }), Param()))).toThrow(/cannot tell the type/);
});

/** Compiles a module with Nest's own plugin, which reads the types and comments. */
function compileWithPlugin(source: string): Record<string, new () => object> {
  const options = { target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.CommonJS, lib: ['lib.es5.d.ts'], types: [] };
  const all = { ...options, strict: true, experimentalDecorators: true, emitDecoratorMetadata: true };
  const name = '/app/shop.dto.ts';
  const host = ts.createCompilerHost(all);
  const { getSourceFile } = host;
  host.getSourceFile = (file, version) =>
    file === name ? ts.createSourceFile(file, source, version, true) : getSourceFile(file, version);
  const program = ts.createProgram([name], all, host);
  let output = '';
  const plugin = before({ introspectComments: true }, program) as ts.TransformerFactory<ts.SourceFile>;
  program.emit(undefined, (_, text) => (output = text), undefined, false, { before: [plugin] });
  const exports = {};
  new Function('require', 'exports', 'cv', output)(() => swagger, exports, cv);
  return exports;
}

describe("the Swagger plugin's metadata", () => {
  const { Child, Plain } = compileWithPlugin(`
    declare const cv: any;
    export class Parent {
      /** Where it is filed. */
      @cv.IsOptional() @cv.IsString() folderId?: string | null;
      /** Who may see it. */
      @cv.IsArray() readers!: string[];
      @cv.IsOptional() @cv.IsString() code?: string | number;
      createdBy?: string;
    }
    export class Child extends Parent {
      @cv.IsArray() grid!: number[][];
    }
    export class Plain {
      title!: string;
      at?: Date;
      point?: { x: number };
    }`);

  it('is inherited, with its descriptions, element types and nullability', () => {
    expect(jsonOf(Child!).properties).toEqual({
      folderId: { type: ['string', 'null'], description: 'Where it is filed.' },
      readers: { type: 'array', items: { type: 'string' }, description: 'Who may see it.' },
      code: { type: 'string' },
      grid: { type: 'array', items: { type: 'array', items: { type: 'number' } } },
    });
    expect(notesOf(Child!, {})).toEqual([{ dto: 'Child', notes: [expect.stringMatching(/^createdBy: documented/)] }]);
  });

  it('gives a class without decorators its fields', () => {
    expect(jsonOf(Plain!)).toMatchObject({
      properties: { title: { type: 'string' }, at: { format: 'date-time' }, point: { type: 'object' } },
      required: ['title'],
    });
  });
});
