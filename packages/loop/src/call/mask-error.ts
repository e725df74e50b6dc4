import { ToolError } from '@countersign/core';
import { messageOf } from '@countersign/core/internal';
import { sessionIdOf } from '../log/ids.js';
import type { CallErrorCode, Outcome } from '../log/log-event.js';
import { failed } from '../log/outcomes.js';
import type { ErrorContext } from '../setup/options.js';
import type { Needs } from '../setup/services.js';
import type { CallState } from '../state/call.js';

export type MaskServices = Needs<'limits' | 'options' | 'report'>;

export const errorContextOf = ({ id, name }: CallState): Omit<ErrorContext, 'errorId'> => ({
  sessionId: sessionIdOf(id),
  callId: id,
  tool: name,
});

/** An exception as the model may see it, after the words `what`. Only a `ToolError` was written for the model. */
export function maskError(
  { limits, options, report }: MaskServices,
  call: CallState,
  code: CallErrorCode,
  what: string,
  error: unknown,
): Outcome {
  if (error instanceof ToolError) {
    return failed(limits, code, code === 'tool_failed' ? error.message || what : `${what} ${error.message}`);
  }
  const id = report(error, errorContextOf(call));
  return failed(limits, code, `${what} Error id: ${id}.${options.exposeErrors ? ` ${messageOf(error)}` : ''}`);
}
