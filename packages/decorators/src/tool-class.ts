import type { DefinedTool, ToolContext } from '@countersign/core';
import { defineClassTool, placeOf, recordFunction, TOOLS } from '@countersign/core/internal';
import { lineageOf } from './model/members.js';
import type { Class } from './model/types.js';
import { completeOptions, type Options } from './tool-options.js';

interface Executable {
  execute(ctx: ToolContext): unknown;
}

export const HAS_TOOL_METHODS = Symbol.for('countersign.hasToolMethods');
const OPTIONS = Symbol.for('countersign.toolOptions');

export function declareClassTool(type: Class, options: Options): void {
  if (Object.hasOwn(type, OPTIONS)) throw new TypeError(`${type.name}: it has @Tool twice. Keep one.`);
  Object.defineProperty(type, OPTIONS, { value: options });
  Object.defineProperty(type, TOOLS, { value: toolsOfClass });
  Object.defineProperty(type.prototype, TOOLS, { value: refuseInstance });
  // A class decorator above this one may still wrap it.
  recordFunction(type.prototype as object, 'execute', (type.prototype as Partial<Executable>).execute);
}

function toolsOfClass(this: Class): DefinedTool[] {
  const prototype = this.prototype as object;
  const lineage = lineageOf(this);
  const declared = lineage.filter((type) => Object.hasOwn(type, OPTIONS));
  const layers = declared.map((type) => Reflect.get(type, OPTIONS) as Options);
  const own = layers.pop()!;
  // A class decorator that wraps the class may leave it without a name.
  const place = lineage.findLast(({ name }) => name)?.name ?? 'A tool class';
  checkClass(this, place, own);
  const options = {
    ...completeOptions({ ...own, inputSchema: this }, place),
    handler: (input: Executable, ctx: ToolContext) => input.execute(ctx),
  };
  const inherited = layers.map(({ approval }) => approval);
  return [defineClassTool({ target: prototype, member: 'execute', place }, options, inherited)];
}

function checkClass(type: Class, place: string, options: Options): void {
  const prototype = type.prototype as Partial<Executable>;
  const parameters = Reflect.getMetadata('design:paramtypes', type) as unknown[] | undefined;
  if (type.length > 0 || parameters?.length) {
    throw new TypeError(
      `${place}: a tool class cannot have constructor parameters, because each call makes a fresh instance. ` +
        'Put @Tool on a method that takes a DTO, and pass an instance of the service.',
    );
  }
  if (typeof prototype.execute !== 'function') {
    throw new TypeError(`${place}: add an execute(ctx) method, or move @Tool from the class to its methods.`);
  }
  if (options.inputSchema !== undefined) {
    throw new TypeError(`${place}: the fields of a tool class are its arguments. Remove "inputSchema" from @Tool.`);
  }
  if (Reflect.hasMetadata(HAS_TOOL_METHODS, prototype)) {
    throw new TypeError(`${place}: @Tool is on the class and on a method. Keep it on one of them.`);
  }
}

function refuseInstance(this: object): never {
  const name = placeOf(this);
  throw new TypeError(`${name}: pass the class and not new ${name}(), because each call gets a fresh instance.`);
}
