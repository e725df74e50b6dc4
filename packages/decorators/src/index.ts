import 'reflect-metadata';
import { provideClassSupport } from '@countersign/core/internal';
import { fieldsOf } from './fields-of.js';
import { toPlain } from './to-plain.js';

provideClassSupport({ fieldsOf, toPlain });

export { ToolContext } from '@countersign/core';
export { Approval } from './approval.js';
export type { ParamOptions, ParamType } from './model/types.js';
export { Param, Param as ToolParam } from './param.js';
export { schemaOf } from './schema-of.js';
export { Tool, type ToolDecoratorOptions } from './tool.js';
