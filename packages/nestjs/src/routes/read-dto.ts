import { cloneJson, fieldNamesOf, isObject, isPlainObject, type Validator } from '@countersign/core/internal';
import { runPipes } from '../pipes.js';
import { stripsUnknownFields } from '../validation-pipes.js';
import { addToDto, withGuardChanges } from './guard-changes.js';
import { metadataOf } from './handler-arguments.js';
import { differencesFromHttp, issuesOfOtherRules } from './other-pipes.js';
import type { PartValue, RouteCall } from './part-reading.js';
import type { RoutePart } from './route.js';

/** Reads a parameter that takes the whole body, query or path. */
export async function readDto(part: RoutePart, call: RouteCall): Promise<PartValue> {
  const { schema, parameter } = part;
  const dto = schema.constraints?.dto;
  const pipes = await call.pipesOf(parameter);
  const { given, added } = withGuardChanges(part, call);
  const validate: Validator = async (json) => {
    const issues = await issuesOfOtherRules(part, call, json as object);
    return issues.length > 0 ? { issues } : call.validatorOf(schema)(json);
  };
  const result = await runPipes(pipes, cloneJson(given), {
    validate,
    dto,
    onValidated: call.onValidated,
    type: parameter ? metadataOf(parameter).type : 'body',
    fields: call.route.isOfFirstRelease ? undefined : fieldNamesOf(schema.json),
  });
  if (result.issues) return { issues: result.issues };
  const { value } = result;
  const issues = await differencesFromHttp(part, call, pipes, { given, ours: value });
  if (issues.length > 0) return { issues };
  if (!isObject(value)) return { value, shown: [value] };
  if (!dto) dropStripped(part, call, value);
  const more = dto && !stripsUnknownFields(pipes) ? addToDto(value, added, call) : {};
  return { value, shown: Object.keys(more).length > 0 ? [value, more] : [value] };
}

/** A schema such as zod's takes unknown keys and strips them. No approver sees them, so no decorator may read them. */
function dropStripped({ source }: RoutePart, { route, args, now }: RouteCall, value: object): void {
  function drop(sent: unknown, held: unknown, kept: unknown, declared: readonly string[]): void {
    const areAll = (test: (one: unknown) => boolean): boolean => [sent, held, kept].every(test);
    if (!areAll(isObject) && !areAll(Array.isArray)) return;
    for (const [key, inner] of Object.entries(sent as object)) {
      if (Object.hasOwn(kept as object, key))
        drop(inner, Reflect.get(held as object, key), Reflect.get(kept as object, key), []);
      else if (isPlainObject(held) && !declared.includes(key)) delete held[key];
    }
  }
  drop(args, now[source], value, fieldNamesOf(route.json));
}
