import type { Model, Settings, Shape } from '../model/types.js';

export type Path = readonly (string | number)[];

export interface PathIssue {
  readonly path: Path;
  readonly message: string;
}

/** An instance whose rules are still to run. */
export interface Built {
  readonly model: Model;
  readonly path: Path;
  /** Properties that already have an issue and hold no usable value. */
  readonly broken: Set<string>;
}

/** What is gathered while one input is built. */
export interface Reading {
  readonly settings: Settings;
  readonly issues: PathIssue[];
  readonly instances: Map<object, Built>;
  /** The outcome of each option of a choice that has been tried, by the path of the value. */
  trials?: Map<Shape, Map<string, Trial>>;
}

export interface Trial extends Pick<Reading, 'issues' | 'instances'> {
  readonly value: unknown;
}

export const INVALID = Symbol('invalid');

export function refuse(reading: Reading, path: Path, message: string): typeof INVALID {
  reading.issues.push({ path, message });
  return INVALID;
}

export function notAField(names: Iterable<string>): string {
  const known = [...names].join(', ');
  return `is not a field; ${known ? `use ${known}` : 'there are none'}`;
}
