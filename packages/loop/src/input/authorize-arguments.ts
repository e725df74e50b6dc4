import type { JsonObject, Principal } from '@countersign/core';
import type { BoundTool } from '../setup/bind-tool.js';

/** The requester may not use these arguments. With a `cause`, that could not be checked. */
export class ForbiddenArgumentsError extends Error {
  constructor(
    /** The app's own words, if they may be shown. */
    readonly why: string | undefined,
    options?: ErrorOptions,
  ) {
    super('The arguments were not authorised.', options);
  }
}

/** For a tool that authorises its arguments: a check that rejects unless each view of the requester may use them. */
export function argumentsCheckOf(
  { authorizeArguments }: BoundTool,
  views: readonly (Principal | undefined)[],
): ((args: JsonObject) => Promise<void>) | undefined {
  if (!authorizeArguments) return undefined;
  return async (args) => {
    for (const principal of views) {
      const verdict = await authorizeArguments(args, principal).catch((cause: unknown) => {
        throw new ForbiddenArgumentsError(undefined, { cause });
      });
      if (verdict !== true) throw new ForbiddenArgumentsError(verdict || undefined);
    }
  };
}
