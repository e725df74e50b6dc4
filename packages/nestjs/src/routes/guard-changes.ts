// A guard may scope a request by writing to it, as in `request.body.tenantId = user.tenantId`.
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '@countersign/core';
import { fieldNamesOf, isObject, kindOf, setOwn } from '@countersign/core/internal';
import { argumentsOf } from '@countersign/decorators/internal';
import type { RouteCall } from './part-reading.js';
import type { RoutePart } from './route.js';

type Fields = Record<string, unknown>;

export const holdsObject = (value: unknown): boolean =>
  [value].flat().some((one) => isObject(one) && kindOf(one) !== 'Date');

/** A part's arguments as the guards have left them, and apart from those, the keys that its schema does not have. */
export function withGuardChanges(
  part: RoutePart,
  { route, args, sent, now }: RouteCall,
): { given: Fields; added: Fields } {
  const given: Fields = argumentsOf(part, route.parts, args);
  const [before, after] = [Object(sent[part.source]), Object(now[part.source])] as [JsonObject, JsonObject];
  const { json } = part.schema;
  const added: Fields = {};
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    if (isDeepStrictEqual(before[key], after[key])) continue;
    if (json.additionalProperties === false && !fieldNamesOf(json).includes(key)) setOwn(added, key, after[key]);
    else if (after[key] === undefined) delete given[key];
    else setOwn(given, key, after[key]);
  }
  return { given, added };
}

/**
 * Puts the added keys on the DTO, and returns those to show. They are kept like defaults, so the handler gets what was
 * approved, also of a timestamp. An object, such as the user's entity, may hold secrets and is not stored.
 */
export function addToDto(dto: object, added: Fields, { onValidated }: RouteCall): Fields {
  const shown = Object.fromEntries(Object.entries(added).filter(([, value]) => !holdsObject(value)));
  const fields = Object.keys(shown);
  if (fields.length > 0) onValidated?.({ input: shown, given: {}, unpiped: shown, fields });
  for (const [key, value] of Object.entries({ ...added, ...shown })) setOwn(dto, key, value);
  return shown;
}
