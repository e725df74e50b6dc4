import type { JsonSchema } from '@countersign/core';
import { dtoSchema } from '@countersign/decorators/internal';
import { beforeAll, expect, it } from '@jest/globals';
import { ApiProperty, ApiPropertyOptional, DocumentBuilder, PartialType, SwaggerModule } from '@nestjs/swagger';
import { Test } from '@nestjs/testing';
import * as cv from 'class-validator';

enum Speed {
  Slow = 'slow',
  Fast = 'fast',
}

class Cell {
  @ApiProperty({ description: 'What it holds.' }) text!: string;
  @ApiPropertyOptional({ type: Number, nullable: true }) span?: number | null;
}

class Sheet {
  @ApiProperty() title!: string;
  @ApiPropertyOptional() at?: Date;
  @ApiProperty({ enum: Speed }) speed!: Speed;
  @ApiProperty({ enum: Speed, isArray: true }) speeds!: Speed[];
  @ApiProperty({ type: 'integer' }) count!: number;
  @ApiProperty({ type: 'array', items: { type: 'integer' } }) counts!: number[];
  @ApiProperty() corner!: Cell;
  @ApiProperty({ type: [Cell] }) eager!: Cell[];
  @ApiProperty({ type: () => [Cell] }) lazy!: Cell[];
  @ApiProperty({ type: () => Cell, isArray: true }) flagged!: Cell[];
  @ApiProperty({ type: [[Number]] }) numbers!: number[][];
}

class Validated {
  @ApiProperty({ type: [String] }) @cv.IsArray() ids!: string[];
  @ApiProperty({ type: [Cell] }) @cv.IsArray() cells!: Cell[];
  @ApiProperty({ enum: Speed, isArray: true }) @cv.IsArray() speeds!: Speed[];
  @ApiProperty({ type: 'array', items: { type: 'integer' } }) @cv.IsArray() counts!: number[];
  @ApiProperty({ type: String }) @cv.IsDefined() to!: string | number;
  @ApiPropertyOptional() @cv.Allow() nick?: string;
  @ApiPropertyOptional({ type: String, nullable: true }) @cv.IsOptional() @cv.IsString() folderId?: string | null;
  @ApiProperty() title!: string;
}

class PatchCell extends PartialType(Cell) {}

const CLASSES = [Cell, Sheet, Validated, PatchCell];
let documented: Record<string, JsonSchema>;

beforeAll(async () => {
  const app = (await Test.createTestingModule({}).compile()).createNestApplication();
  const { components } = SwaggerModule.createDocument(app, new DocumentBuilder().build(), { extraModels: CLASSES });
  documented = components!.schemas as Record<string, JsonSchema>;
  await app.close();
});

/** What OpenAPI 3.0 and JSON Schema both say, in one spelling, with references followed. */
function outline(schema: JsonSchema, defs: Record<string, JsonSchema>): object {
  if (schema.$ref) return outline(defs[String(schema.$ref).split('/').at(-1)!]!, defs);
  const { type, nullable, format, description, items, properties, required } = schema;
  return {
    types: [type, nullable ? 'null' : []].flat(),
    format,
    description,
    values: schema.enum,
    items: items && outline(items as JsonSchema, defs),
    properties: Object.fromEntries(Object.entries(properties ?? {}).map(([name, one]) => [name, outline(one, defs)])),
    required: [...(required ?? [])].sort(),
  };
}

it.each(CLASSES.map((type) => [type.name, type] as const))(
  'describes %s as the OpenAPI document does',
  (name, type) => {
    const json = dtoSchema(type, { documentedFields: true })['~standard'].jsonSchema.input({ target: 'draft-2020-12' });
    expect(outline(json, json.$defs as Record<string, JsonSchema>)).toEqual(outline(documented[name]!, documented));
  },
);
