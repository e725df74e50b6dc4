import type { JsonValue } from '@countersign/core';
import type { ParamOptions, ParamType } from '@countersign/decorators';
import * as nest from '@nestjs/common';
import { INTEGER, SCALARS, type Typing } from './typing.js';

/** The fields in which Nest's pipes keep what they were made with. */
interface Pipe {
  readonly transform: unknown;
  readonly options?: {
    readonly optional?: boolean;
    readonly default?: unknown;
    readonly items?: ParamType;
    readonly separator?: string;
  };
  readonly enumType?: NonNullable<ParamOptions['enum']>;
  readonly defaultValue?: unknown;
}

const PARSERS: Readonly<Record<string, (pipe: Pipe) => Omit<PipeTyping, 'isConverted'>>> = {
  ParseIntPipe: () => INTEGER,
  ParseFloatPipe: () => ({ type: Number }),
  ParseBoolPipe: () => ({ type: Boolean }),
  ParseUUIDPipe: () => ({ type: String, keywords: { format: 'uuid' } }),
  ParseDatePipe: () => ({ type: Date }),
  ParseEnumPipe: ({ enumType }) => (enumType ? { enum: enumType } : {}),
  ParseArrayPipe: ({ options }) => ({
    type: options?.items ? [options.items] : Array,
    separator: options?.separator || ',',
  }),
};

/** A subclass with its own `transform` may take anything. Older versions of Nest lack some of the pipes. */
const isPipe = (pipe: Pipe, name: string): boolean =>
  pipe.transform === (Reflect.get(nest, name) as nest.Type | undefined)?.prototype.transform;

export interface PipeTyping extends Typing {
  /** The app's own pipe comes first, so the parameter's declared type is that of its result. */
  readonly isConverted: boolean;
  /** At which a pipe splits text into a list. */
  readonly separator?: string | undefined;
}

/** What a parameter's pipes take. The first that converts the value decides, since the others get its result. */
export function typingOfPipes(given: readonly object[]): PipeTyping {
  const pipes = given.map((pipe) => (typeof pipe === 'function' ? pipe.prototype : pipe) as Pipe);
  const passesOn = (pipe: Pipe): boolean =>
    ['DefaultValuePipe', 'ValidationPipe', 'StandardSchemaValidationPipe'].some((name) => isPipe(pipe, name));
  const first = pipes.find((pipe) => !passesOn(pipe));
  const parse = first && Object.entries(PARSERS).find(([name]) => isPipe(first, name))?.[1];
  const parsed = parse && { ...parse(first), optional: Boolean(first.options?.optional || first.options?.default) };
  const isConverted = first !== undefined && !parse;
  const defaulting = pipes.slice(0, first && pipes.indexOf(first)).find((pipe) => isPipe(pipe, 'DefaultValuePipe'));
  if (!defaulting) return { ...parsed, isConverted };
  const type = SCALARS[typeof defaulting.defaultValue];
  const keywords = { ...parsed?.keywords, ...(type && { default: defaulting.defaultValue as JsonValue }) };
  return { ...(parsed ?? { type }), keywords, optional: true, isConverted };
}
