import { ToolContext } from '@countersign/core';
import type { CompiledType } from '../compiled/format.js';
import { parameterTypesOf } from '../compiled/parameter-types.js';
import { restoredType } from '../compiled/reflected-type.js';
import type { ParamOptions } from '../model/types.js';

export { isErased } from '../compiled/reflected-type.js';

/** `@Param`'s options on a method's parameter. */
export interface ParameterOptions extends ParamOptions {
  /** The argument's name, since the compiler keeps none for a parameter. */
  readonly name?: string;
}

/** All that is known of one parameter of a method. */
export interface MethodParameter {
  readonly index: number;
  /** As the compiler recorded it, or as `countersign types` restores it. Otherwise undefined under tsx and esbuild. */
  readonly type: unknown;
  /** What `countersign types` wrote, and what `type` is without that. */
  readonly compiled?: (CompiledType & { readonly recorded: unknown }) | undefined;
  readonly options: ParameterOptions | undefined;
}

const PARAMETERS = Symbol.for('countersign.parameters');

type Declared = Readonly<Record<number, ParameterOptions | undefined>>;

const declaredOn = (prototype: object, member: string | symbol): Declared =>
  (Reflect.getOwnMetadata(PARAMETERS, prototype, member) ?? {}) as Declared;

export function declareParameter(prototype: object, member: string | symbol, index: number, options: object): void {
  Reflect.defineMetadata(PARAMETERS, { ...declaredOn(prototype, member), [index]: options }, prototype, member);
}

/** The parameters of a method as `prototype` declares it, or undefined if the compiler recorded none. */
export function parametersOf(prototype: object, member: string | symbol): MethodParameter[] | undefined {
  const types = Reflect.getOwnMetadata('design:paramtypes', prototype, member) as unknown[] | undefined;
  const declared = declaredOn(prototype, member);
  const indexes = Object.keys(declared).map(Number);
  const written = parameterTypesOf(prototype, member);
  if (!types && !written && indexes.length === 0) return undefined;
  const method = Reflect.get(prototype, member) as () => unknown;
  const length = types?.length ?? Math.max(written?.length ?? method.length, ...indexes.map((index) => index + 1));
  return Array.from({ length }, (_, index) => {
    const recorded = types?.[index];
    const compiled = written?.[index] && { ...written[index], recorded };
    return { index, type: restoredType(recorded, compiled), compiled, options: declared[index] };
  });
}

// By name as well: an application can hold two copies of core.
export const isContext = (type: unknown): boolean =>
  type === ToolContext || (typeof type === 'function' && type.name === 'ToolContext');
