import type { JsonObject, Principal } from '@countersign/core';
import type { BoundTool } from '../setup/bind-tool.js';

/** The requester may not use these arguments. With a `cause`, that could not be checked. */
export class ForbiddenArgumentsError extends Error {}

/** For a tool that authorises its arguments: a check that rejects unless each view of the requester may use them. */
export function argumentsCheckOf(
  { authorizeArguments }: BoundTool,
  views: readonly (Principal | undefined)[],
): ((args: JsonObject) => Promise<void>) | undefined {
  if (!authorizeArguments) return undefined;
  return async (args) => {
    for (const principal of views) {
      const isAllowed = await authorizeArguments(args, principal).catch((cause: unknown) => {
        throw new ForbiddenArgumentsError('The arguments could not be authorised.', { cause });
      });
      if (!isAllowed) throw new ForbiddenArgumentsError('The requester may not use these arguments.');
    }
  };
}
