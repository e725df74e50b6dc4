import type { SchemaSource } from '../schema/infer.js';
import type { ToolContext } from './context.js';

export const BASE_TOOL: unique symbol = Symbol.for('countersign.baseTool');

/**
 * A tool as a subclass, with no decorators. Any other option of `defineTool`, such as `description`, `approval` or
 * `readOnly`, is read from the field or getter of that name.
 */
export abstract class BaseTool<Input = object> {
  abstract readonly name: string;
  abstract readonly inputSchema: SchemaSource;
  abstract call(input: Input, ctx: ToolContext): unknown;
}
Object.defineProperty(BaseTool.prototype, BASE_TOOL, { value: true });
