import { resolveSchema, toolMethodsOf } from '@countersign/core/internal';
import { Tool } from '@countersign/decorators';
import { describeMethod } from '@countersign/decorators/internal';
import { expect, it } from '@jest/globals';
import * as cv from 'class-validator';

class Refund {
  @cv.IsInt() @cv.Min(1) amount!: number;
  @cv.IsString({ groups: ['create'] }) reason!: string;
  @cv.IsBoolean({ groups: ['admin'] }) force!: boolean;
}

class Orders {
  @Tool() refund(_refund: Refund): void {}
}

it("keeps a service's rules that are in no group, under a pipe with groups", () => {
  const [method] = toolMethodsOf(new Orders(), undefined, (one) => describeMethod(one, { groups: ['create'] }));
  const { inputSchema } = method!.options as { inputSchema?: unknown };
  expect(resolveSchema(inputSchema, 'input').json.properties).toEqual({
    amount: { type: 'integer', minimum: 1 },
    reason: { type: 'string' },
  });
});
