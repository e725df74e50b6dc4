import { ToolContext } from '@countersign/core';
import { RESOLVED, type DeclaredMethod } from '@countersign/core/internal';
import type { DtoOptions } from './model/types.js';
import { isPlainInput, objectSchema } from './parameters/object-schema.js';
import { isContext, isErased, parametersOf } from './parameters/parameters-of.js';
import { describePositional } from './parameters/positional.js';
import { completeOptions, dtoOptionsOf, isDto, type Options } from './tool-options.js';

/** A method that takes `(input, ctx)`, in either order, or one of them. */
export interface OneInput {
  /** Undefined if the method takes no input. */
  readonly inputAt: number | undefined;
  readonly takesContext: readonly boolean[];
  readonly source: unknown;
}

/** What Nest records for each decorated parameter of a route, keyed by `kind:index`. */
type RouteArguments = Record<string, { readonly data?: unknown; readonly pipes?: readonly unknown[] }>;

const NEST_BODY_OR_QUERY = /^[34]:/;
const NO_PARAMETERS = /^[^(]*\(\s*\)/;

/** A method that is no route. `fromPipes` are the options of the pipes around it. */
export function describeMethod(declared: DeclaredMethod, fromPipes: DtoOptions = {}): Options {
  // Its DTO need not have been written for a pipe's groups, and with its rules switched off it would have no fields.
  const inherited = fromPipes.groups?.length ? { ...fromPipes, always: true } : fromPipes;
  const { prototype, member, place, options } = declared;
  if (needsNest(declared)) {
    throw new TypeError(
      `${place}: Nest's parameter decorators, such as its @Param, read a request, and only CountersignModule makes one ` +
        'for a tool call. Serve this class with it, or use @ToolParam from @countersign/decorators.',
    );
  }
  const dtoOptions = dtoOptionsOf(options, inherited);
  const parameters = parametersOf(prototype, member) ?? [];
  const isPositional =
    parameters.some((one) => one.options) || parameters.filter(({ type }) => isInput(type)).length > 1;
  if (isPositional)
    return completeOptions({ ...options, ...describePositional(declared, parameters, dtoOptions) }, String(member));
  const shape = oneInputOf(declared, inherited);
  if (typeof shape === 'string') throw new TypeError(`${place}: ${shape}`);
  return {
    ...completeOptions({ ...options, inputSchema: shape.source }, String(member), dtoOptions),
    argumentsFor: (input: unknown, ctx: ToolContext) => shape.takesContext.map((wanted) => (wanted ? ctx : input)),
  };
}

const isInput = (type: unknown): boolean => isDto(type) && !isContext(type);

/** A whole `@Body()` or `@Query()` means what a tool's input means. Any other would silently not be applied. */
export function needsNest({ prototype, member }: DeclaredMethod): boolean {
  const routed = (Reflect.getOwnMetadata('__routeArguments__', prototype.constructor, member) ?? {}) as RouteArguments;
  const isWholeInput = ([key, { data, pipes }]: [string, RouteArguments[string]]): boolean =>
    NEST_BODY_OR_QUERY.test(key) && data === undefined && !pipes?.length;
  return !Object.entries(routed).every(isWholeInput);
}

/** How a method takes one input, or why it does not. */
export function oneInputOf(declared: DeclaredMethod, inherited: DtoOptions = {}): OneInput | string {
  const types = parameterTypesOf(declared);
  if (!types) {
    return (
      'the compiler recorded no parameter types (tsx and esbuild never do). ' +
      'Add @Tool({ inputSchema: YourDto }) and take (input, ctx), compile with "emitDecoratorMetadata", ' +
      'or run "countersign types".'
    );
  }
  const inputAt = types.findIndex((type) => !isContext(type));
  const takesContext = types.map((type, index) => isContext(type) || (index === 1 && inputAt === 0 && isErased(type)));
  const stray = types.findIndex((_, index) => index !== inputAt && !takesContext[index]);
  if (stray >= 0) {
    const unnamed = types.findIndex((type, index) => !takesContext[index] && !isDto(type));
    return `parameter ${unnamed + 1} would get no value. Add @Param({ name }) to each parameter that is not a DTO.`;
  }
  const { inputSchema } = declared.options;
  if (inputAt < 0) return { inputAt: undefined, takesContext, source: inputSchema ?? {} };
  const type = types[inputAt];
  if (inputSchema !== undefined || isDto(type) || (typeof type === 'function' && '~standard' in type))
    return { inputAt, takesContext, source: inputSchema ?? type };
  const parameter = parametersOf(declared.prototype, declared.member)![inputAt]!;
  if (isPlainInput(parameter)) {
    const schema = objectSchema(declared.place, parameter, dtoOptionsOf(declared.options, inherited));
    return { inputAt, takesContext, source: { [RESOLVED]: schema } };
  }
  if (parameter.compiled?.fault) return `"countersign types" cannot describe the input: ${parameter.compiled.fault}`;
  if (isErased(type) && parameter.compiled?.schema?.['x-class'] !== undefined)
    return 'the class of the input cannot be found. Export it from its file, and run "countersign types" again.';
  return isErased(type)
    ? 'cannot tell the type of the input, which is an interface, a union or imported with "import type". ' +
        'Use a DTO class, or add @Tool({ inputSchema }). "countersign types" can describe an interface.'
    : `a tool's input must be an object, not ${(type as () => void).name}. ` +
        'Add @Param({ name }) to the parameter, or make it a field of a DTO class.';
}

function parameterTypesOf({ prototype, member, method, options }: DeclaredMethod): readonly unknown[] | undefined {
  const parameters = parametersOf(prototype, member);
  if (parameters) return parameters.map(({ type }) => type);
  if (options.inputSchema !== undefined) return [Object, ToolContext];
  // `length` would also be 0 for a wrapper's (...args), and for a parameter with a default.
  return NO_PARAMETERS.test(Function.prototype.toString.call(method)) ? [] : undefined;
}
