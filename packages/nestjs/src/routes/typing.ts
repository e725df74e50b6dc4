import type { JsonObject } from '@countersign/core';
import type { ParamOptions, ParamType } from '@countersign/decorators';

/** What a pipe, or Swagger, says of one value. */
export interface Typing extends Pick<ParamOptions, 'description' | 'enum' | 'examples' | 'optional'> {
  readonly type?: ParamType | undefined;
  /** JSON Schema that `type` cannot express. */
  readonly keywords?: JsonObject | undefined;
}

export const SCALARS: Readonly<Record<string, ParamType>> = { string: String, number: Number, boolean: Boolean };

export const INTEGER: Typing = { type: Number, keywords: { type: 'integer' } };
