// Over HTTP, interceptors run before the pipes, so one may add to the body or rewrite the query. For a tool call they
// run after approval, when the arguments are fixed. Running without such a change could drop a tenant filter.
import { inspect } from 'node:util';
import { ToolError } from '@countersign/core';
import type { Logger } from '@nestjs/common';
import type { ToolRequest } from '../tool-request.js';
import type { HttpRoute } from './route.js';

const WHOLE = { depth: null, maxArrayLength: null, maxStringLength: null, sorted: true, breakLength: Infinity };

// Not as JSON, because a guard may have put anything there.
const textOf = ({ params, query, body }: ToolRequest): string => inspect([params, query, body], WHOLE);

/** Gives a function that notes a request before the interceptors, and returns the check to make after them. */
export function watchArguments(route: HttpRoute, place: string, logger: Logger): (request: ToolRequest) => () => void {
  let hasWarned = false;
  return (request) => {
    const before = textOf(request);
    return () => {
      if (textOf(request) === before) return;
      if (!hasWarned) {
        logger.warn(
          `${place}: an interceptor changed the request's params, query or body, but a tool call's arguments are ` +
            `fixed before interceptors run, so ${route.takesOneInput ? 'the change has no effect' : 'the call is refused'}. ` +
            'Make the change in a guard or a pipe, or skip it when isToolCall(context).',
        );
      }
      hasWarned = true;
      if (route.takesOneInput) return;
      throw new ToolError(
        'This call did not run: the application tried to change its arguments after they were checked.',
      );
    };
  };
}
