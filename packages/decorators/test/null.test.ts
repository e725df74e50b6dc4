import { defineTool, fromProviderCall, toolDefinitions } from '@countersign/core';
import { Param, schemaOf } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { describe, expect, it } from '@jest/globals';
import { ApiProperty } from '@nestjs/swagger';
import * as cv from 'class-validator';
import { read } from './reading.js';

class Rename {
  @cv.IsOptional() @cv.IsString() title?: string;
  @cv.IsOptional() @cv.IsInt() size = 20;
  @Param({ nullable: false }) @cv.IsOptional() @cv.IsString() code?: string | undefined | null;
  @ApiProperty({ nullable: false }) @cv.IsOptional() @cv.IsString() label?: string | number;
}
class Move extends Rename {
  @cv.IsOptional() @cv.IsString() folderId?: string | null;
}
class MoveAll {
  @Param({ type: [Move] }) moves!: Move[];
}

const NULLS = { title: null, size: null, code: null, label: null };

it('keeps null only where the type may have it', async () => {
  expect({ ...(await read(Move, { ...NULLS, folderId: null })) }).toStrictEqual({ size: 20, folderId: null });
});

describe('under strict mode', () => {
  async function send(type: new () => object, target: 'openai-strict' | 'anthropic-strict', args: object) {
    const seen: object[] = [];
    const tool = defineTool({ name: 'save', inputSchema: schemaOf(type), handler: (dto) => seen.push({ ...dto }) });
    const runtime = createRuntime({ tools: [tool] });
    const specs = await runtime.tools();
    await runtime.call({ ...fromProviderCall(specs, target, { name: 'save', arguments: args }) });
    return { seen, specs };
  }

  it("drops OpenAI's null for a field that was left out", async () => {
    const { seen, specs } = await send(Rename, 'openai-strict', NULLS);
    expect(toolDefinitions(specs, 'openai-strict')[0]!.function.strict).toBe(true);
    expect(seen).toStrictEqual([{ size: 20 }]);
  });

  it('never makes an OpenAI model send null for a field that null would clear', async () => {
    const { seen, specs } = await send(Move, 'openai-strict', { title: 't' });
    expect(toolDefinitions(specs, 'openai-strict')[0]!.function).toMatchObject({
      strict: false,
      parameters: { required: [] },
    });
    expect(seen).toStrictEqual([{ title: 't', size: 20 }]);
    const nested = await send(MoveAll, 'openai-strict', { moves: [] });
    expect(toolDefinitions(nested.specs, 'openai-strict')[0]!.function.strict).toBe(false);
  });

  it('stays strict for Anthropic, where a field can be left out', async () => {
    const { specs } = await send(Move, 'anthropic-strict', {});
    expect(toolDefinitions(specs, 'anthropic-strict')[0]).toMatchObject({
      strict: true,
      input_schema: { required: [] },
    });
  });

  it.each(['openai-strict', 'anthropic-strict'] as const)(
    'clears a field when a model chooses to, for %s',
    async (target) => {
      expect((await send(Move, target, { folderId: null })).seen).toStrictEqual([{ size: 20, folderId: null }]);
    },
  );
});
