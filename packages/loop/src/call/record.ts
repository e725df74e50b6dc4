import { ToolError, UnknownOutcomeError } from '@countersign/core';
import { isDelegation } from '@countersign/core/internal';
import { openChild } from '../delegation/delegation.js';
import type { Change } from '../journal/journal.js';
import type { CallFinished, CallStarted, NewEvent } from '../log/log-event.js';
import type { Drive } from '../run/drive.js';
import { phaseOf, type CallState, type Phase } from '../state/call.js';
import type { ClearedCall } from './claim.js';
import { encode } from './encode.js';
import type { Ending, Execution } from './execute.js';
import { failed, refusal } from './outcomes.js';

/** Encodes how an attempt ended and appends it. A result that comes after the deadline is appended when it comes. */
export async function record(
  drive: Drive,
  { call, verdict }: ClearedCall,
  started: CallStarted,
  execution: Execution,
): Promise<void> {
  const { env, journal } = drive;
  const save = (change: Change): Promise<void> => env.unsaved.save(journal, change);
  const finish = async (ending: Ending): Promise<void> => {
    if (!('returned' in ending && isDelegation(ending.returned))) {
      return save(finishing(started, encode(drive, call, verdict.tool, execution.ctx, ending)));
    }
    // A handler that outlived its deadline starts no new work.
    if (!('ending' in execution)) return;
    const link = await openChild(drive, call, verdict.principal, ending.returned);
    return save(
      'type' in link
        ? whileIn(['running', 'unknown', 'proposed', 'approved'], started, link)
        : finishing(started, { outcome: link }),
    );
  };
  const where = { sessionId: drive.state.id, callId: call.id, tool: call.name };
  if ('ending' in execution) {
    const { ending } = execution;
    const isUnknown =
      'threw' in ending && ending.threw instanceof UnknownOutcomeError && started.repeatable !== 'readOnly';
    if (!isUnknown) return finish(ending);
    env.report(ending.threw, where);
    return save(whileIn(['running'], started, { type: 'call.lost', callId: call.id, cause: 'handler' }));
  }

  const cause = 'skipped' in execution ? execution.skipped : execution.interrupted;
  const what = cause === 'timeout' ? 'passed its deadline' : 'was cancelled';
  if ('skipped' in execution) {
    const ending = refusal(call, failed(env, cause, `This call did not run: it ${what} before it began.`));
    // Another process may have called it unknown by now, and this one knows better.
    return save(whileIn(ending.type === 'call.lost' ? ['running'] : ['running', 'unknown'], started, ending));
  }
  if (started.repeatable === 'readOnly') {
    const outcome = failed(env, cause, `This call ${what}. It changed nothing.`);
    return save(whileIn(['running'], started, { type: 'call.finished', callId: call.id, outcome }));
  }

  const lost = save(whileIn(['running'], started, { type: 'call.lost', callId: call.id, cause }));
  execution.late
    .then((ending) => {
      // A handler that breaks off when it is aborted may have acted first. Only its own word says that it did not.
      if ('returned' in ending || ending.threw instanceof ToolError) return finish(ending);
      if (ending.threw !== execution.ctx.signal.reason) env.report(ending.threw, where);
    })
    .catch((error: unknown) => env.report(error, where));
  return lost;
}

function finishing({ callId, attempt }: CallStarted, result: Pick<CallFinished, 'outcome' | 'state'>): Change {
  return (state) => {
    const call = state.calls.get(callId);
    if (!call || isRecorded(call, attempt)) return undefined;
    // One attempt's failure says nothing about the attempt that has taken its place.
    if (call.started?.attempt !== attempt && result.outcome.status !== 'ok') return undefined;
    return [{ type: 'call.finished', callId, attempt, ...result }];
  };
}

/** An append can commit and still reject, when the connection breaks before the answer. */
function isRecorded(call: CallState, attempt: number): boolean {
  return call.history.some((event) => event.type === 'call.finished' && event.attempt === attempt);
}

function whileIn(phases: readonly Phase[], { callId, attempt }: CallStarted, event: NewEvent): Change {
  return (state) => {
    const call = state.calls.get(callId);
    return call && phases.includes(phaseOf(call)) && call.started!.attempt === attempt ? [event] : undefined;
  };
}
