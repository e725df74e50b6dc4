import { isPlainObject } from '../json.js';
import { optionMistakes } from '../options/check-options.js';
import { is, type OptionRules } from '../options/rules.js';
import type { Principal, ToolContext } from './context.js';
import { parseDuration } from './duration.js';
import type { ApprovalLayer, ApprovalSpec, FunctionRef } from './spec.js';

/** True makes the call wait. Throwing, or returning anything but a boolean, blocks it. */
export type ApprovalPredicate<Input> = (input: Input, ctx: ToolContext) => boolean | Promise<boolean>;

/** Only `true` lets `approver` decide. `input` is the edited input when there is an edit. */
export type ApproverRule<Input> = (
  approver: Principal,
  request: { readonly input: Input; readonly tool: string; readonly requester: Principal | undefined },
) => boolean | Promise<boolean>;

/** A predicate as a class, for a container such as Nest's to make. */
export interface ApprovalCondition<Input> {
  needsApproval(input: Input, ctx: ToolContext): boolean | Promise<boolean>;
}

/** An approver rule as a class, for a container such as Nest's to make. */
export interface ApproverCheck<Input> {
  canApprove(approver: Principal, request: Parameters<ApproverRule<Input>>[1]): boolean | Promise<boolean>;
}

type ClassOf<Instance> = abstract new (...args: never[]) => Instance;

export interface ApprovalOptions<Input> {
  /** Without it, every call waits. */
  readonly when?: ApprovalPredicate<Input> | ClassOf<ApprovalCondition<Input>> | FunctionRef;
  /** Roles, of which the decider needs one, or a rule. Without it the requester confirms. */
  readonly approvers?: readonly string[] | ApproverRule<Input> | ClassOf<ApproverCheck<Input>> | FunctionRef;
  /** The fields that the decider may change. */
  readonly editable?: readonly (unknown extends Input ? string : Extract<keyof Input, string> | (string & {}))[];
  /** Milliseconds, or text such as `'90s'`, `'15m'`, `'12h'` or `'2d'`. */
  readonly expiresIn?: string | number;
  readonly summary?: string | ((input: Input, ctx: ToolContext) => string | Promise<string>) | FunctionRef;
}

type OneApproval<Input> =
  | 'never'
  | 'always'
  | ApprovalPredicate<Input>
  | ClassOf<ApprovalCondition<Input>>
  | ApprovalOptions<Input>
  | ApprovalSpec;

/** A policy, or several that all apply. */
export type ApprovalPolicy<Input> = OneApproval<Input> | readonly OneApproval<Input>[];

/** Any function that a policy refers to by id. */
export type PolicyFunction = (...args: never[]) => unknown;

export interface NormalizedApproval {
  readonly spec: ApprovalSpec;
  readonly functions: ReadonlyMap<string, PolicyFunction>;
}

interface Owner {
  readonly name: string;
  readonly bindingId?: string | undefined;
}

const KINDS = ['always', 'dynamic', 'never'];

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';
const isRef = (value: unknown): value is FunctionRef =>
  isPlainObject(value) && value.kind === 'dynamic' && isText(value.value) && Object.keys(value).length === 2;
const isFunctionOrRef = (value: unknown): boolean => typeof value === 'function' || isRef(value);

const RULES: OptionRules<ApprovalOptions<unknown>> = {
  when: [isFunctionOrRef, 'a function'],
  approvers: [
    (value) => isFunctionOrRef(value) || (Array.isArray(value) && value.length > 0 && value.every(isText)),
    'a list of at least one role, or a function',
  ],
  editable: is.listOf(is.nonEmptyText, 'a list of field names'),
  expiresIn: is.anything,
  summary: [(value) => isText(value) || isFunctionOrRef(value), 'text or a function'],
};

/** A class in the place of a policy's function. By its methods as well, because a compiler may have lowered it. */
export function isPolicyClass(value: unknown): value is ClassOf<object> {
  if (typeof value !== 'function' || !value.prototype) return false;
  const hasMethod = ['needsApproval', 'canApprove'].some((method) => method in value.prototype);
  return hasMethod || /^class\b/.test(Function.prototype.toString.call(value));
}

export function layersOf({ and = [], ...first }: ApprovalSpec): ApprovalLayer[] {
  return [first, ...and];
}

/** The ids of the functions that a policy needs. */
export function functionIdsOf(approval: ApprovalSpec): string[] {
  return layersOf(approval).flatMap(({ value, approvers, summary }) => [
    ...(value === undefined ? [] : [value]),
    ...[approvers, summary].filter(isRef).map((ref) => ref.value),
  ]);
}

/** Turns every form of policy into JSON, and the functions that the JSON refers to. */
export function normalizeApproval(policy: unknown, { name, bindingId }: Owner): NormalizedApproval {
  const functions = new Map<string, PolicyFunction>();
  const declared = flatten(policy);
  const taken = new Set(declared.flatMap(idsNamedIn));
  const base = bindingId ?? name;
  const register = (id: string, fn: unknown): FunctionRef => {
    let value = id;
    for (let n = 2; taken.has(value); n++) value = `${id}_${n}`;
    taken.add(value);
    functions.set(value, fn as PolicyFunction);
    return { kind: 'dynamic', value };
  };
  const layers = declared
    .map((layer) => toLayer(layer, register, { base, predicate: bindingId ?? `${name}_approval` }))
    .filter((layer) => layer.kind !== 'never' || Object.keys(layer).length > 1)
    // The strictest goes first, so that `approval.kind` is true of the whole policy.
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
  const [first = { kind: 'never' }, ...and] = layers;
  return { spec: and.length > 0 ? { ...first, and } : first, functions };
}

function flatten(policy: unknown): Record<string, unknown>[] {
  if (policy === 'never' || policy === 'always') return [{ kind: policy }];
  if (typeof policy === 'function') return [{ when: policy }];
  if (Array.isArray(policy) && policy.length > 0) return policy.flatMap(flatten);
  if (!isPlainObject(policy)) {
    throw new TypeError(
      `approval cannot be ${JSON.stringify(policy) ?? String(policy)}. ` +
        `Use 'never', 'always', a predicate, { kind: 'dynamic', value: predicateId } or { ${Object.keys(RULES).join(', ')} }.`,
    );
  }
  const { and, ...first } = policy;
  return and === undefined ? [first] : [first, ...flatten(and)];
}

function idsNamedIn(layer: Record<string, unknown>): string[] {
  const refs = Object.values(layer).filter(isRef);
  return [layer.value, ...refs.map((ref) => ref.value)].filter(isText);
}

function toLayer(
  { kind, value, ...options }: Record<string, unknown>,
  register: (id: string, fn: unknown) => FunctionRef,
  ids: { base: string; predicate: string },
): ApprovalLayer {
  const mistakes = optionMistakes(options, RULES, 'approval');
  if (mistakes.length > 0) throw new TypeError(mistakes.join('\n'));
  const { when, approvers, editable, expiresIn, summary } = options;
  if (when !== undefined && (kind !== undefined || value !== undefined)) {
    throw new TypeError('approval has both "when" and "kind". Keep one of them.');
  }
  if (expiresIn !== undefined) parseDuration(expiresIn, 'approval.expiresIn');
  const refer = (given: unknown, id: string): FunctionRef => (isRef(given) ? { ...given } : register(id, given));
  return {
    ...(when === undefined ? trigger(kind, value) : refer(when, ids.predicate)),
    ...(approvers !== undefined && {
      approvers: Array.isArray(approvers) ? [...approvers] : refer(approvers, `${ids.base}_approvers`),
    }),
    ...(editable !== undefined && { editable: [...(editable as string[])] }),
    ...(expiresIn !== undefined && { expiresIn: expiresIn as string | number }),
    ...(summary !== undefined && { summary: isText(summary) ? summary : refer(summary, `${ids.base}_summary`) }),
  };
}

function trigger(kind: unknown = 'always', value: unknown): Pick<ApprovalLayer, 'kind' | 'value'> {
  if (kind === 'dynamic' && isText(value)) return { kind, value };
  if ((kind === 'always' || kind === 'never') && value === undefined) return { kind };
  throw new TypeError(`approval.kind must be 'never', 'always', or 'dynamic' with a predicate id as its "value".`);
}
