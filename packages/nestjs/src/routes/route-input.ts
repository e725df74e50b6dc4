// Runs each parameter's validation and pipes, on the request as the guards have left it.
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '@countersign/core';
import {
  cloneJson,
  fieldNamesOf,
  isObject,
  kindOf,
  setOwn,
  type ResolvedSchema,
  type StandardIssue,
  type StandardResult,
  type ValidatedInput,
  type Validator,
} from '@countersign/core/internal';
import { argumentsOf, flatten } from '@countersign/decorators/internal';
import type { PipeTransform } from '@nestjs/common';
import { applyPipes, runPipes } from '../pipes.js';
import type { ToolRequest } from '../tool-request.js';
import { stripsUnknownFields } from '../validation-pipes.js';
import { containersOf, sentTo, type Containers } from './fill-request.js';
import { metadataOf } from './handler-arguments.js';
import { urlIssues } from './url-issues.js';
import { solePartOf, type Route, type RouteParameter, type RoutePart, type Source } from './route.js';

/** What one validation of a route's arguments works with. */
export interface InputScope {
  readonly request: ToolRequest;
  pipesOf(parameter: RouteParameter | undefined): Promise<PipeTransform[]>;
  validatorOf(schema: ResolvedSchema): Validator;
  readonly onValidated: ((validated: ValidatedInput) => void) | undefined;
}

interface Reading extends InputScope {
  readonly route: Route;
  readonly args: JsonObject;
  readonly sent: Containers;
  /** The same, after the guards. */
  readonly now: Pick<ToolRequest, keyof Containers>;
}

/** What the handler gets for a part, and what policies and approvers see of it. */
type Read = { readonly value: unknown; readonly shown: object } | { readonly issues: readonly StandardIssue[] };

const handlerValues = new WeakMap<object, ReadonlyMap<number, unknown>>();

/** By the index of their parameter, the values that go with an input that `buildInput` made. */
export function valuesOf(route: Route, input: unknown): ReadonlyMap<number, unknown> {
  let sole: RoutePart | undefined;
  for (let one: Route | undefined = route; one; one = one.earlier) sole ??= solePartOf(one);
  return handlerValues.get(input as object) ?? new Map(sole?.parameter && [[sole.parameter.index, input]]);
}

export async function buildInput(route: Route, args: JsonObject, scope: InputScope): Promise<StandardResult<unknown>> {
  const sent = route.endpoint ? sentTo(scope.request) : containersOf(route, args);
  if (!sent) throw new Error(`The guards of ${scope.request.tool.name} have not judged its arguments.`);
  const now = route.endpoint ? scope.request : (cloneJson(sent) as Reading['now']);
  const reading = { ...scope, route, args, sent, now };
  const issues = urlIssues(route, args, sent);
  if (issues.length > 0) return { issues };
  const values = new Map<number, unknown>();
  const shown: object[] = [];
  for (const part of route.parts) {
    const read = await (part.field ? readField(part, part.field, reading) : readDto(part, reading));
    if ('issues' in read) issues.push(...read.issues);
    else if (part === solePartOf(route)) return { value: read.value };
    else {
      shown.push(read.shown);
      if (part.parameter) values.set(part.parameter.index, read.value);
    }
  }
  const flat = issues.length > 0 ? { issues } : flatten(shown);
  // Frozen, because the handler gets `values`, and would not see a change that a policy made.
  if (!flat.issues) handlerValues.set(Object.freeze(withInnerKeys(route, flat.value)), values);
  return flat;
}

/**
 * A body with no class is the one argument `body`. A policy that was written for its type reads `input.amount`, and
 * would find nothing there and let the call through. So the body's keys can be read on the input too.
 */
function withInnerKeys({ parts, json }: Route, input: object): object {
  const wholeOf = (source: Source): RoutePart['field'] =>
    parts.find((part) => part.source === source && part.field && part.field.key === undefined)?.field;
  const field = wholeOf('body') ?? wholeOf('query');
  const whole: unknown = field && Reflect.get(input, field.name);
  for (const [key, value] of isObject(whole) ? Object.entries(whole) : []) {
    if (!(key in input) && !fieldNamesOf(json).includes(key)) Object.defineProperty(input, key, { value });
  }
  return input;
}

async function readDto(part: RoutePart, reading: Reading): Promise<Read> {
  const { route, validatorOf, onValidated } = reading;
  const { schema, parameter, otherReadings = [] } = part;
  const dto = schema.constraints?.dto;
  const { given, added } = withGuardChanges(part, reading);
  const validate: Validator = async (json) => {
    for (const other of otherReadings) {
      const known = Object.entries(json as JsonObject).filter(([name]) => fieldNamesOf(other.json).includes(name));
      const { issues } = await validatorOf(other)(cloneJson(Object.fromEntries(known)));
      if (issues) return { issues };
    }
    return validatorOf(schema)(json);
  };
  const pipes = await reading.pipesOf(parameter);
  const result = await runPipes(pipes, given, {
    validate,
    dto,
    onValidated,
    type: parameter ? metadataOf(parameter).type : 'body',
    fields: part === solePartOf(route) ? undefined : fieldNamesOf(schema.json),
  });
  if (result.issues) return { issues: result.issues };
  if (dto && result.value instanceof dto && !stripsUnknownFields(pipes)) {
    for (const [key, value] of added) setOwn(result.value, key, value);
  }
  return { value: result.value, shown: Object(result.value) as object };
}

/** A guard may scope a request by writing to it, as in `request.body.tenantId = user.tenantId`. */
function withGuardChanges(
  part: RoutePart,
  { route, args, sent, now }: Reading,
): { given: Record<string, unknown>; added: [string, unknown][] } {
  const given: Record<string, unknown> = cloneJson(argumentsOf(part, route.parts, args));
  const [before, after] = [Object(sent[part.source]), Object(now[part.source])] as [JsonObject, JsonObject];
  const { json } = part.schema;
  const added: [string, unknown][] = [];
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    if (isDeepStrictEqual(before[key], after[key])) continue;
    if (json.additionalProperties === false && !fieldNamesOf(json).includes(key)) added.push([key, after[key]]);
    else if (after[key] === undefined) delete given[key];
    else setOwn(given, key, after[key]);
  }
  return { given, added };
}

async function readField(
  part: RoutePart,
  { name, key }: Required<RoutePart>['field'],
  reading: Reading,
): Promise<Read> {
  const { route, args, sent, now } = reading;
  const { source, parameter, schema } = part;
  const given = argumentsOf(part, route.parts, args);
  const typed = given[name];
  const isShared = route.parts.some((other) => other !== part && fieldNamesOf(other.schema.json).includes(name));
  if (!parameter && isShared) return { value: typed, shown: {} };
  const checked = await reading.validatorOf(schema)(cloneJson(given));
  if (checked.issues) return { issues: checked.issues };

  const valueIn = (container: unknown): unknown =>
    key === undefined ? container : isObject(container) && Object.hasOwn(container, key) ? container[key] : undefined;
  const [asSent, raw] = [valueIn(sent[source]), valueIn(now[source])];
  const unpiped = isDeepStrictEqual(raw, asSent) ? typed : raw;
  const piped = parameter
    ? await applyPipes(await reading.pipesOf(parameter), raw, metadataOf(parameter))
    : { value: raw };
  if (piped.issues) return { issues: piped.issues.map((issue) => ({ ...issue, path: [name] })) };
  const { value } = piped;
  const shown = { [name]: isDeepStrictEqual(value, asSent) ? typed : isLookup(unpiped, value) ? unpiped : value };
  reading.onValidated?.({ input: shown, given, unpiped: checked.value, fields: [name] });
  return { value, shown };
}

/** A pipe that turns an id into an entity. The id is what is approved: the entity may change while the call waits. */
function isLookup(before: unknown, after: unknown): boolean {
  const holdsObject = (value: unknown): boolean =>
    [value].flat().some((one) => isObject(one) && kindOf(one) !== 'Date');
  return before !== undefined && !holdsObject(before) && holdsObject(after);
}
