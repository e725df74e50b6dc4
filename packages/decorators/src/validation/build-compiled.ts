// Builds the values of the shapes that only `countersign types` can describe.
import { isObject, setOwn } from '@countersign/core/internal';
import { jsonTypeOf } from '../compiled/kinds.js';
import { alternativesOf } from '../model/inner-shapes.js';
import type { CompiledShape, RecordShape, Shape, TupleShape } from '../model/types.js';
import { INVALID, notAField, refuse, type Path, type Reading, type Trial } from './reading.js';

type Build = (shape: Shape, value: unknown, path: Path, reading: Reading) => unknown;

interface Place {
  readonly path: Path;
  readonly reading: Reading;
  /** For what the value holds, which may be of any shape. */
  readonly build: Build;
}

export function buildCompiled(shape: CompiledShape, value: unknown, place: Place): unknown {
  const { path, reading, build } = place;
  switch (shape.kind) {
    case 'null':
      return value === null ? null : refuse(reading, path, 'must be null');
    case 'named':
      return build(shape.definition.shape, value, path, reading);
    case 'tuple':
      return Array.isArray(value) ? buildTuple(shape, value, place) : refuse(reading, path, 'must be an array');
    case 'record':
      return isObject(value) ? buildRecord(shape, value, place) : refuse(reading, path, 'must be an object');
    case 'choice':
      return buildChoice(shape.options, value, place);
  }
}

function buildTuple({ elements, rest }: TupleShape, sent: unknown[], { path, reading, build }: Place): unknown {
  const items = Array.from(sent, (item, index) => {
    const shape = elements[index] ?? rest;
    return shape ? build(shape, item, [...path, index], reading) : refuse(reading, [...path, index], 'is one too many');
  });
  return items.includes(INVALID) ? INVALID : items;
}

function buildRecord({ members, rest }: RecordShape, sent: Record<string, unknown>, place: Place): unknown {
  const { path, reading, build } = place;
  const issuesBefore = reading.issues.length;
  const names = members.map(({ name }) => name);
  const record = {};
  for (const { name, shape, required } of members) {
    const value = Object.hasOwn(sent, name) ? sent[name] : undefined;
    // As in a DTO: a model in strict mode has only null to say "left out".
    const isAbsent = value === undefined || (value === null && !required && !takes(shape, 'null'));
    if (!isAbsent) setOwn(record, name, build(shape, value, [...path, name], reading));
    else if (required) refuse(reading, [...path, name], 'is required');
  }
  for (const key of Object.keys(sent).filter((name) => !names.includes(name))) {
    if (rest) setOwn(record, key, build(rest, sent[key], [...path, key], reading));
    else refuse(reading, [...path, key], notAField(names));
  }
  return reading.issues.length > issuesBefore ? INVALID : record;
}

/** The first option that fits. If none does, the issues are those of the one that came nearest. */
function buildChoice(options: readonly Shape[], value: unknown, place: Place): unknown {
  const { path, reading, build } = place;
  const candidates = options.filter((option) => takes(option, jsonTypeOf(value)));
  if (candidates.length === 0) {
    return refuse(reading, path, `must be of type ${[...new Set(options.flatMap(jsonTypesOf))].join(' or ')}`);
  }
  if (candidates.length === 1) return build(candidates[0]!, value, path, reading);
  let best: Trial | undefined;
  for (const candidate of candidates) {
    const trial = tryOption(candidate, value, place);
    if (!best || trial.issues.length < best.issues.length) best = trial;
    if (best.issues.length === 0) break;
  }
  for (const issue of best!.issues) reading.issues.push(issue);
  for (const [instance, built] of best!.instances) reading.instances.set(instance, built);
  return best!.value;
}

/** Each option of a recursive union reaches the same values. Building them afresh would take exponential time. */
function tryOption(option: Shape, value: unknown, { path, reading, build }: Place): Trial {
  const trials = (reading.trials ??= new Map());
  const byPath: Map<string, Trial> = trials.get(option) ?? trials.set(option, new Map()).get(option)!;
  const key = JSON.stringify(path);
  if (!byPath.has(key)) {
    const own: Reading = { ...reading, issues: [], instances: new Map() };
    byPath.set(key, { value: build(option, value, path, own), issues: own.issues, instances: own.instances });
  }
  return byPath.get(key)!;
}

const takes = (shape: Shape, type: string): boolean => jsonTypesOf(shape).some((one) => one === type || one === 'any');

function jsonTypesOf(shape: Shape): string[] {
  return alternativesOf(shape).flatMap((one) => {
    if (one.kind === 'scalar') return one.types;
    if (one.kind === 'any' || one.kind === 'null') return one.kind;
    if (one.kind === 'date') return 'string';
    return ['array', 'set', 'tuple'].includes(one.kind) ? 'array' : 'object';
  });
}
