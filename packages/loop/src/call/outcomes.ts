import { ToolError, type Issue } from '@countersign/core';
import { messageOf, shorten } from '@countersign/core/internal';
import { sessionIdOf } from '../log/ids.js';
import type { CallErrorCode, DenialReason, NewEvent, Outcome } from '../log/log-event.js';
import type { Environment } from '../setup/environment.js';
import { mayHaveActed, type CallState } from '../state/call.js';

export function failed(env: Environment, code: CallErrorCode, text: string, issues?: readonly Issue[]): Outcome {
  return { status: 'error', code, text: shorten(text, env.limits.errorChars), ...(issues && { issues }) };
}

export function denied(env: Environment, reason: DenialReason, why: string): Outcome {
  return { status: 'denied', reason, text: shorten(`This call did not run: ${why}`, env.limits.errorChars) };
}

/** An exception as the model may see it. Only a `ToolError` was written for its eyes. */
export function masked(env: Environment, call: CallState, code: CallErrorCode, what: string, error: unknown): Outcome {
  if (error instanceof ToolError)
    return failed(env, code, code === 'tool_failed' ? error.message || what : `${what} ${error.message}`);
  const id = env.report(error, { sessionId: sessionIdOf(call.id), callId: call.id, tool: call.name });
  return failed(env, code, `${what} Error id: ${id}.${env.options.exposeErrors ? ` ${messageOf(error)}` : ''}`);
}

/** Ends a call that will not be started. If an earlier attempt may have acted, "did not run" would be a lie. */
export function refusal(call: CallState, outcome: Outcome): NewEvent {
  return mayHaveActed(call)
    ? { type: 'call.lost', callId: call.id, cause: 'crash' }
    : { type: 'call.finished', callId: call.id, outcome };
}
