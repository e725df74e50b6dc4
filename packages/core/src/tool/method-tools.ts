// What decorators record on a class. It is keyed by prototype and member, never by the function, because another
// decorator may replace the function.

/** A method with `@Tool`, and the options that were written there. */
export interface DeclaredMethod {
  readonly prototype: object;
  readonly member: string | symbol;
  readonly method: (...args: never[]) => unknown;
  readonly place: string;
  readonly options: Readonly<Record<string, unknown>>;
}

/** Works out a tool's options from its method's parameters. An adapter that knows more of them has its own. */
export type DescribeMethod = (method: DeclaredMethod) => object;

/** Gives a method's tool options, without a handler. Called at start-up, when every class has been defined. */
export type DescribeTool = (describeMethod?: DescribeMethod) => object;

interface Declarations {
  readonly tools: Map<string | symbol, DescribeTool>;
  /** The class's own policies are under `undefined`. */
  readonly approvals: Map<string | symbol | undefined, unknown[]>;
  /** The functions that each method has been while decorators wrapped it, from the innermost. */
  readonly functions: Map<string | symbol, Set<unknown>>;
}

const DECLARATIONS: unique symbol = Symbol.for('countersign.declarations');

function ownDeclarations(prototype: object): Declarations | undefined {
  return Object.getOwnPropertyDescriptor(prototype, DECLARATIONS)?.value as Declarations | undefined;
}

function declarationsFor(prototype: object): Declarations {
  const declarations = ownDeclarations(prototype) ?? { tools: new Map(), approvals: new Map(), functions: new Map() };
  Object.defineProperty(prototype, DECLARATIONS, { value: declarations });
  return declarations;
}

/** From the base class down to `target`'s own. */
function inherited(target: object | null): Declarations[] {
  if (target === null) return [];
  const own = ownDeclarations(target);
  return [...inherited(Object.getPrototypeOf(target) as object | null), ...(own ? [own] : [])];
}

export function placeOf(target: object, member?: string | symbol): string {
  const owner = typeof target === 'function' ? target.name : target.constructor.name;
  return member === undefined ? owner : `${owner}.${String(member)}`;
}

export function declareMethodTool(prototype: object, member: unknown, describe: DescribeTool): void {
  if (typeof member !== 'string' && typeof member !== 'symbol') {
    throw new TypeError('Tool decorators need "experimentalDecorators": true in tsconfig.json.');
  }
  const place = placeOf(prototype, member);
  if (
    typeof prototype === 'function' ||
    typeof Object.getOwnPropertyDescriptor(prototype, member)?.value !== 'function'
  ) {
    throw new TypeError(`${place}: a tool must be an instance method, not a static method, field or accessor.`);
  }
  const { tools } = declarationsFor(prototype);
  if (tools.has(member)) throw new TypeError(`${place}: it is declared as a tool twice. Keep one decorator.`);
  tools.set(member, describe);
}

/** Adds a layer of policy to a method or, with no member, to every tool of the class. */
export function declareApproval(prototype: object, member: string | symbol | undefined, policy: unknown): void {
  const { approvals } = declarationsFor(prototype);
  approvals.set(member, [...(approvals.get(member) ?? []), policy]);
}

/** The tool methods of an instance or prototype. A subclass's declaration replaces its parent's. */
export function declaredTools(target: object): Map<string | symbol, DescribeTool[]> {
  const found = new Map<string | symbol, DescribeTool[]>();
  for (const [member, describe] of inherited(target).flatMap(({ tools }) => [...tools])) {
    found.set(member, [...(found.get(member) ?? []), describe]);
  }
  return found;
}

/** The policies on a member and on its class, with those of every parent. */
export function declaredApprovals(target: object, member: string | symbol): unknown[] {
  return inherited(target).flatMap(({ approvals }) => [
    ...(approvals.get(member) ?? []),
    ...(approvals.get(undefined) ?? []),
  ]);
}

export function membersWithApproval(target: object): (string | symbol)[] {
  const members = inherited(target).flatMap(({ approvals }) => [...approvals.keys()]);
  return [...new Set(members)].filter((member) => member !== undefined);
}

/** Remembers a function that a method has been. Nest keeps guards on the function, where a wrapper hides them. */
export function recordFunction(prototype: object, member: string | symbol, method: unknown): void {
  const { functions } = declarationsFor(prototype);
  functions.set(member, (functions.get(member) ?? new Set()).add(method));
}

/** A method as one class defines it. */
export interface MethodDefinition {
  readonly prototype: object;
  /** Whether this class has `@Tool` on the method. */
  readonly isTool: boolean;
  /** From the innermost function to the one that the class has now. */
  readonly functions: readonly object[];
}

/** The definitions of a method, from the base class down to `prototype`'s own. */
export function definitionsOf(prototype: object | null, member: string | symbol): MethodDefinition[] {
  if (prototype === null) return [];
  const parents = definitionsOf(Object.getPrototypeOf(prototype) as object | null, member);
  if (!Object.hasOwn(prototype, member)) return parents;
  const own = ownDeclarations(prototype);
  const seen = new Set(own?.functions.get(member)).add(Reflect.get(prototype, member));
  const functions = [...seen].filter((method) => typeof method === 'function');
  return [...parents, { prototype, isTool: own?.tools.has(member) ?? false, functions }];
}
