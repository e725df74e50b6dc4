import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '@countersign/core';
import {
  cloneJson,
  fieldNamesOf,
  isObject,
  setOwn,
  type StandardIssue,
  type Validator,
} from '@countersign/core/internal';
import { argumentsOf, propertyOf } from '@countersign/decorators/internal';
import type { PipeTransform } from '@nestjs/common';
import { applyPipes, runPipes } from '../pipes.js';
import { doesMoreThanValidate, stripsUnknownFields } from '../validation-pipes.js';
import { metadataOf } from './handler-arguments.js';
import type { PartValue, RouteCall } from './part-reading.js';
import type { RoutePart } from './route.js';

/** Reads a parameter that takes the whole body, query or path. `isAlone` if no other part has an argument. */
export async function readDto(part: RoutePart, call: RouteCall, isAlone: boolean): Promise<PartValue> {
  const { schema, parameter } = part;
  const dto = schema.constraints?.dto;
  const pipes = await call.pipesOf(parameter);
  const changed = withGuardChanges(part, call);
  const added = dto && !stripsUnknownFields(pipes) ? changed.added : [];
  const validate: Validator = async (json) => {
    const issues = await issuesOfOtherPipes(part, call, pipes, json as JsonObject);
    return issues.length > 0 ? { issues } : call.validatorOf(schema)(json);
  };
  const result = await runPipes(pipes, changed.given, {
    validate,
    dto,
    onValidated: call.onValidated,
    type: parameter ? metadataOf(parameter).type : 'body',
    fields: isAlone && added.length === 0 ? undefined : fieldNamesOf(schema.json),
  });
  if (result.issues) return { issues: result.issues };
  const { value } = result;
  if (!isObject(value)) return { value, shown: [value] };
  for (const [key, held] of added) setOwn(value, key, held);
  dropStripped(part, call, value);
  return { value, shown: added.length > 0 ? [value, Object.fromEntries(added)] : [value] };
}

/** A guard may scope a request by writing to it, as in `request.body.tenantId = user.tenantId`. */
function withGuardChanges(
  part: RoutePart,
  { route, args, sent, now }: RouteCall,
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

/** The tool's validation stands in for one plain `ValidationPipe`. Over HTTP a value must pass every other too. */
async function issuesOfOtherPipes(
  part: RoutePart,
  { route, validatorOf, sent }: RouteCall,
  pipes: readonly PipeTransform[],
  json: JsonObject,
): Promise<readonly StandardIssue[]> {
  const { schema, source, parameter, otherReadings = [] } = part;
  const pick = (names: readonly string[], from: JsonObject): JsonObject =>
    cloneJson(Object.fromEntries(Object.entries(from).filter(([name]) => names.includes(name))));
  for (const other of otherReadings) {
    const { issues } = await validatorOf(other)(pick(fieldNamesOf(other.json), json));
    if (issues) return issues;
  }
  const dto = schema.constraints?.dto;
  if (!dto || !parameter || route.isOfFirstRelease) return [];
  for (const pipe of pipes.filter(doesMoreThanValidate)) {
    const asHttp = pick(fieldNamesOf(schema.json), source === 'body' ? json : sent[source]);
    const names = Object.keys(asHttp).filter((name) => asHttp[name] !== null);
    const result = await applyPipes([pipe], asHttp, { ...metadataOf(parameter), metatype: dto });
    if (result.issues) return result.issues;
    const { value } = result;
    const stripped = names.filter(
      (name) => isObject(value) && value[name] === undefined && value[propertyOf(part, name)] === undefined,
    );
    if (stripped.length > 0) return stripped.map((name) => ({ path: [name], message: 'cannot be set; remove it' }));
  }
  return [];
}

/** A schema such as zod's takes unknown keys and strips them. No approver sees them, so no decorator may read them. */
function dropStripped({ source, schema }: RoutePart, { route, args, now }: RouteCall, value: object): void {
  if (schema.json.additionalProperties === false) return;
  const declared = fieldNamesOf(route.json);
  for (const key of Object.keys(args)) {
    if (!declared.includes(key) && !Object.hasOwn(value, key)) Reflect.deleteProperty(now[source], key);
  }
}
