import type { ApprovalPolicy, Infer, SchemaSource, ToolOptions } from '@countersign/core';
import { declareMethodTool, isPlainObject } from '@countersign/core/internal';
import { requireParentheses, siteOf, type ClassOrMethodDecorator } from './decorator-site.js';
import type { Class } from './model/types.js';
import { declareClassTool, HAS_TOOL_METHODS } from './tool-class.js';
import { describeMethod } from './tool-method.js';
import { trackWrappers } from './track-wrappers.js';

/** The options of `defineTool`. The name defaults to that of the class or method, in snake_case. */
export interface ToolDecoratorOptions<Input = unknown> extends Partial<Omit<ToolOptions, 'approval' | 'handler'>> {
  readonly approval?: ApprovalPolicy<Input>;
  /** Makes arguments of a DTO's fields that have Swagger's `@ApiProperty` and no validator. */
  readonly documentedFields?: boolean;
}

/** Declares a tool: a class whose fields are the arguments, or a method whose parameters are. */
export function Tool<const Schema extends SchemaSource>(
  options: ToolDecoratorOptions<NoInfer<Infer<Schema>>> & { readonly inputSchema: Schema },
): MethodDecorator;
export function Tool<Input = unknown>(options?: ToolDecoratorOptions<Input>): ClassOrMethodDecorator;
export function Tool(...args: unknown[]): ClassOrMethodDecorator {
  requireParentheses('Tool', args);
  const [options = {}] = args;
  return (...target: unknown[]): void => {
    const { kind, prototype, member, place } = siteOf('Tool', target);
    if (kind !== 'class' && kind !== 'method') {
      throw new TypeError(`${place}: this ${kind} cannot be a tool. Put @Tool on a class or an instance method.`);
    }
    if (!isPlainObject(options)) throw new TypeError(`${place}: @Tool takes options, as in @Tool({ description }).`);
    if ('handler' in options) throw new TypeError(`${place}: the ${kind} is the handler. Remove "handler" from @Tool.`);
    if (member === undefined) return declareClassTool(target[0] as Class, options);
    const method = (target[2] as PropertyDescriptor).value as () => unknown;
    trackWrappers(prototype, member, target[2] as PropertyDescriptor);
    Reflect.defineMetadata(HAS_TOOL_METHODS, true, prototype);
    declareMethodTool(prototype, member, (describe = describeMethod) =>
      describe({ prototype, member, method, place, options }),
    );
  };
}
