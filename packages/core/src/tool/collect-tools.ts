import { isObject, isPlainObject } from '../json.js';
import { TOOLS } from '../providers.js';
import { BASE_TOOL, type BaseTool } from './base-tool.js';
import { TOOL_OPTIONS } from './build-spec.js';
import type { ToolContext } from './context.js';
import { bindingOf, defineToolAt, type DefinedTool } from './define-tool.js';
import { declaredApprovals, declaredTools, membersWithApproval, placeOf, type DescribeMethod } from './method-tools.js';
import type { ToolSource } from './spec.js';

type Method = (input: unknown, ctx: ToolContext) => unknown;

/** A tool method, apart from any instance. */
export interface MethodTool {
  readonly member: string | symbol;
  readonly place: string;
  /** For `defineToolAt`, with every layer of policy and no handler. */
  readonly options: object;
  /** Orders the handler's input and context as the method's parameters. */
  readonly argumentsFor: (input: unknown, ctx: ToolContext) => unknown[];
}

/** Every tool of a source. `onMistake` takes a definition's error, so that start-up can report them all. */
export function collectTools(source: unknown, onMistake?: (error: unknown) => void): DefinedTool[] {
  const attempt = (define: () => DefinedTool[]): DefinedTool[] => {
    try {
      return define();
    } catch (error) {
      if (!onMistake) throw error;
      onMistake(error);
      return [];
    }
  };
  return attempt(() => {
    if (bindingOf(source)) return [source as DefinedTool];
    if (Array.isArray(source)) return source.flatMap((item) => collectTools(item, onMistake));
    if (!isObject(source) && typeof source !== 'function') throw notATool(source);
    if (TOOLS in source) return collectTools((source as { [TOOLS](): unknown })[TOOLS](), onMistake);
    if (typeof source === 'function') return [fromClass(source as new () => object)];
    if (BASE_TOOL in source) return [fromBaseTool(source as unknown as BaseTool)];
    if (isPlainObject(source) && 'name' in source) return [defineToolAt(undefined, source)];
    const methods = toolMethodsOf(source, (describe) => attempt(() => (describe(), [])));
    if (declaredTools(source).size === 0) throw notATool(source);
    return methods.flatMap((method) => attempt(() => [bindMethod(source, method)]));
  });
}

/** The tool methods of an instance or prototype. `guard` runs the work for each, and may catch its errors. */
export function toolMethodsOf(
  target: object,
  guard: (work: () => void) => void = (work) => work(),
  describeMethod?: DescribeMethod,
): MethodTool[] {
  const declared = declaredTools(target);
  const methods: MethodTool[] = [];
  guard(() => requireTools(target, [...declared.keys()]));
  for (const [member, describers] of declared) {
    guard(() => {
      const described = describers.at(-1)!(describeMethod) as Record<string, unknown>;
      const { argumentsFor = (input: unknown, ctx: ToolContext) => [input, ctx], handler, ...own } = described;
      // A parent's `approval` option still applies to an override that is declared again.
      const parents = describers
        .slice(0, -1)
        .map((describe) => (describe(({ options }) => options) as { approval?: unknown }).approval);
      const options = withApprovals(own, [...parents, ...declaredApprovals(target, member)]);
      methods.push({ member, place: placeOf(target, member), options, argumentsFor } as MethodTool);
    });
  }
  return methods;
}

/** The tool of a class that has one, run by `member`. It takes `inherited` policies, and those of `@Approval`. */
export function defineClassTool(
  { target, member, place }: { target: object; member: string; place: string },
  options: object,
  inherited: readonly unknown[] = [],
): DefinedTool {
  requireTools(target, [member]);
  return defineToolAt(place, withApprovals(options, [...inherited, ...declaredApprovals(target, member)]));
}

/** The options, with further layers of policy. */
function withApprovals(options: object, layers: readonly unknown[]): object {
  const all = [(options as { approval?: unknown }).approval, ...layers].filter((layer) => layer !== undefined);
  return all.length > 0 ? { ...options, approval: all } : options;
}

/** Throws when `@Approval` guards a member that is not one of `tools`: its author believes in a gate that is not there. */
function requireTools(target: object, tools: readonly (string | symbol)[]): void {
  const stray = membersWithApproval(target).filter((member) => !tools.includes(member));
  if (stray.length === 0) return;
  throw new TypeError(
    `${stray.map((member) => placeOf(target, member)).join(', ')}: @Approval has no effect without @Tool. ` +
      'Add @Tool to the method, or remove @Approval.',
  );
}

function bindMethod(instance: object, { member, place, options, argumentsFor }: MethodTool): DefinedTool {
  const handler: Method = (input, ctx) =>
    Reflect.apply(Reflect.get(instance, member) as Method, instance, argumentsFor(input, ctx));
  return defineToolAt(place, { ...options, handler });
}

function fromBaseTool(tool: BaseTool): DefinedTool {
  if (typeof tool.call !== 'function') throw new TypeError(`${placeOf(tool)}: add a call(input, ctx) method.`);
  const fields = TOOL_OPTIONS.filter((key) => key !== 'handler').map((key) => [key, Reflect.get(tool, key)]);
  const options = Object.fromEntries(fields) as { approval?: unknown };
  if (typeof options.approval === 'function') options.approval = options.approval.bind(tool);
  const handler: Method = (input, ctx) => tool.call(input as object, ctx);
  return defineClassTool({ target: tool, member: 'call', place: placeOf(tool) }, { ...options, handler });
}

function fromClass(type: new () => object): DefinedTool {
  const prototype = (type.prototype ?? {}) as object;
  if (BASE_TOOL in prototype && type.length === 0) return fromBaseTool(new type() as BaseTool);
  if (BASE_TOOL in prototype || declaredTools(prototype).size > 0) {
    throw new TypeError(`${type.name}: pass an instance, as in new ${type.name}(...), and not the class.`);
  }
  requireTools(prototype, []);
  throw notATool(type);
}

function notATool(source: unknown): TypeError {
  const isNamed = typeof source === 'function' || (isObject(source) && !isPlainObject(source));
  const name = isNamed ? placeOf(source) || 'A function' : isObject(source) ? 'An object with no name' : String(source);
  return new TypeError(
    `${name} is not a tool. Add @Tool to the class or to a method, extend BaseTool, or use defineTool.`,
  );
}

/** JSON text: an array of `{name, description, argumentsSchema}`. */
export function toolsToJson(tools: readonly ToolSource[]): string {
  const listed = collectTools(tools).map(({ name, description, inputSchema }) => ({
    name,
    description,
    argumentsSchema: inputSchema,
  }));
  return JSON.stringify(listed);
}
