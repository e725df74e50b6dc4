import type { JsonObject } from '../json.js';
import type { Limits } from '../limits.js';
import type { ValidatedInput } from '../schema/normalize-schema.js';

/** Something wrong with the arguments. It never quotes a value, which may be sensitive. */
export interface Issue {
  /** Such as `lines[1].qty`; empty for the arguments as a whole. */
  readonly path: string;
  readonly message: string;
}

/** A change that made an invalid value valid. It never quotes the value. */
export interface Repair {
  readonly path: string;
  readonly message: string;
}

export interface ReadOptions {
  readonly limits: Limits;
  readonly repair: boolean;
  /** Gets arguments of the right shape, before any validator does. If it rejects, so does the reader. */
  readonly beforeValidation?: ((args: JsonObject) => Promise<void>) | undefined;
  /** Called only if pipes run around validation. It may change the input. */
  readonly onValidated?: (validated: ValidatedInput) => void;
}

export type ReadResult =
  | {
      readonly ok: true;
      /** The repaired JSON. Reading its text again, with repairs off, gives an equal input. */
      readonly arguments: JsonObject;
      /** What the handler gets. It shares no object with `arguments`. */
      readonly input: unknown;
      readonly repairs: readonly Repair[];
    }
  | { readonly ok: false; readonly issues: readonly Issue[] };

/** Parses, repairs and validates JSON text. Throws only what the schema's own validator throws. */
export type ArgumentReader = (text: string, options: ReadOptions) => ReadResult | Promise<ReadResult>;
