import { CountersignError } from '@countersign/core';
import { encodeResult, messageOf } from '@countersign/core/internal';
import { findCall } from '../journal/find-calls.js';
import { notFound } from '../journal/not-found.js';
import type { Outcome } from '../log/log-event.js';
import { failed, succeeded } from '../log/outcomes.js';
import { requirePrincipal, tenantOf, type Caller } from '../log/principal.js';
import type { Needs } from '../setup/services.js';
import { statusAt } from '../state/call.js';
import { callResultOf, type CallResult } from '../views/call-result.js';

export interface Settlement {
  /** The operator who checked. They must be of the call's tenant; the application decides who is an operator. */
  readonly by: Caller;
  /** Whether the call took effect. */
  readonly happened: boolean;
  /** What the model is given as the call's result, if it did. */
  readonly result?: unknown;
}

/** Ends an `unknown` call with what an operator found. It never runs the call. */
export async function settle(
  services: Needs<'journals' | 'limits'>,
  callId: string,
  settlement: Settlement,
): Promise<CallResult> {
  const by = requirePrincipal(settlement?.by, '"by"');
  const outcome = outcomeOf(services, settlement);
  const { journal, call } = await findCall(services.journals, callId, 'call');
  if (tenantOf(by) !== tenantOf(call.requester)) throw notFound('call', callId);
  await journal.commit((state, now) => {
    const latest = state.calls[callId];
    if (!latest) throw notFound('call', callId);
    const status = statusAt(latest, now);
    if (status !== 'unknown')
      throw new CountersignError('not_unknown', `Only an unknown call can be settled, and this one is "${status}".`);
    return [{ type: 'call.settled', callId, by, happened: settlement.happened, outcome }];
  });
  return callResultOf(journal.state.calls[callId]!);
}

function outcomeOf(services: Needs<'limits'>, { happened, result }: Settlement): Outcome {
  if (typeof happened !== 'boolean') throw new CountersignError('invalid_request', '"happened" must be true or false.');
  if (!happened)
    return failed(services.limits, 'tool_failed', 'An operator checked this call: it did not take effect.');
  try {
    return succeeded(
      services.limits,
      encodeResult(result === undefined ? 'An operator checked this call: it took effect.' : result),
    );
  } catch (cause) {
    throw new CountersignError('invalid_request', `"result" cannot be stored: ${messageOf(cause)}.`, { cause });
  }
}
