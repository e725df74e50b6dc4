// The parts of the Standard Schema and Standard JSON Schema interfaces (standardschema.dev) that we use and provide.

export interface StandardIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type StandardResult<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly StandardIssue[] };

export type Validator<Output = unknown> = (value: unknown) => StandardResult<Output> | Promise<StandardResult<Output>>;

type Converter = (options: { readonly target: string }) => Record<string, unknown>;

/** A Standard Schema that also exports JSON Schema, as zod 4's do and as `schemaOf` returns. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: Validator<Output>;
    readonly jsonSchema: { readonly input: Converter; readonly output: Converter };
    readonly types?: { readonly input: unknown; readonly output: Output } | undefined;
  };
}
