import { ToolContext } from '@countersign/core';
import { completeOptions, isDto, type Options } from './tool-options.js';

interface Method {
  readonly prototype: object;
  readonly member: string | symbol;
  readonly method: (...args: never[]) => unknown;
  readonly place: string;
}

/** What Nest records for each decorated parameter of a route, keyed by `kind:index`. */
type RouteArguments = Record<string, { readonly data?: unknown; readonly pipes?: readonly unknown[] }>;

const NEST_BODY_OR_QUERY = /^[34]:/;
const NO_PARAMETERS = /^[^(]*\(\s*\)/;

// By name as well: an application can hold two copies of core.
const isContext = (type: unknown): boolean =>
  type === ToolContext || (typeof type === 'function' && type.name === 'ToolContext');

/** Interfaces, unions and classes imported with `import type` reflect as one of these. */
const isErased = (type: unknown): boolean => typeof type !== 'function' || ['Object', 'Function'].includes(type.name);

export function describeMethod(site: Method, options: Options): Options {
  refuseRouteParameters(site);
  const types = parameterTypesOf(site, options);
  const inputAt = types.findIndex((type) => !isContext(type));
  const takesContext = types.map((type, index) => isContext(type) || (index === 1 && inputAt === 0 && isErased(type)));
  const stray = types.findIndex((_, index) => index !== inputAt && !takesContext[index]);
  if (stray >= 0) {
    throw new TypeError(
      `${site.place}: parameter ${stray + 1} would get no value. ` +
        'A tool method takes (input, ctx: ToolContext); make the arguments fields of one DTO.',
    );
  }
  const inputSchema = options.inputSchema ?? (inputAt < 0 ? {} : requireDto(site.place, types[inputAt]));
  return {
    ...completeOptions({ ...options, inputSchema }, String(site.member)),
    argumentsFor: (input: unknown, ctx: ToolContext) => takesContext.map((wanted) => (wanted ? ctx : input)),
  };
}

function parameterTypesOf({ prototype, member, method, place }: Method, options: Options): readonly unknown[] {
  const reflected = Reflect.getOwnMetadata('design:paramtypes', prototype, member) as unknown[] | undefined;
  if (reflected) return reflected;
  if (options.inputSchema !== undefined) return [Object, ToolContext];
  // `length` would also be 0 for a wrapper's (...args), and for a parameter with a default.
  if (NO_PARAMETERS.test(Function.prototype.toString.call(method))) return [];
  throw new TypeError(
    `${place}: the compiler recorded no parameter types (tsx and esbuild never do). ` +
      'Add @Tool({ inputSchema: YourDto }) and take (input, ctx), or compile with "emitDecoratorMetadata".',
  );
}

function requireDto(place: string, type: unknown): unknown {
  if (isDto(type) || (typeof type === 'function' && '~standard' in type)) return type;
  throw new TypeError(
    isErased(type)
      ? `${place}: cannot tell the type of the input, which is an interface, a union or imported with "import type". ` +
          'Use a DTO class, or add @Tool({ inputSchema }).'
      : `${place}: a tool's input must be an object, not ${(type as () => void).name}. ` +
          'Make the arguments fields of a DTO class, and take that.',
  );
}

/** A whole `@Body()` or `@Query()` means what a tool's input means. Any other would silently not be applied. */
function refuseRouteParameters({ prototype, member, place }: Method): void {
  const routed = (Reflect.getOwnMetadata('__routeArguments__', prototype.constructor, member) ?? {}) as RouteArguments;
  const isWholeInput = ([key, { data, pipes }]: [string, RouteArguments[string]]): boolean =>
    NEST_BODY_OR_QUERY.test(key) && data === undefined && !pipes?.length;
  if (Object.entries(routed).every(isWholeInput)) return;
  throw new TypeError(
    `${place}: Nest's parameter decorators, such as its @Param, read an HTTP request, and a tool call has none. ` +
      'Take one DTO, and describe its properties with @ToolParam from @countersign/decorators.',
  );
}
