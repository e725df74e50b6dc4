// A handler that succeeds after an operator has settled its call as not having happened. The model may have sent the
// call again by then, so it goes back to the operators' list.
import type { Change, Journal } from '../journal/journal.js';
import type { Needs } from '../setup/services.js';
import type { CallState } from '../state/call.js';
import { errorContextOf } from './mask-error.js';

/** Adds the dispute to the append of a handler's result, where the call stands as not having happened. */
export function disputing(recordResult: Change, callId: string): Change {
  return (state, now) => {
    const events = recordResult(state, now);
    const call = state.calls.get(callId);
    const settled = call?.outcome && call.history.findLast((event) => event.type === 'call.settled');
    return events && settled?.happened === false ? [...events, { type: 'call.disputed', callId }] : events;
  };
}

/** Tells the application. An approved call also reopens the calls that delegated to it, so that their tree parks. */
export async function raiseDispute(
  { journals, report }: Needs<'journals' | 'report'>,
  journal: Journal,
  call: CallState,
): Promise<void> {
  const message = `${call.name} succeeded after an operator had settled it as not having happened. It is unknown again: check whether it was repeated, and settle it.`;
  report(new Error(message), errorContextOf(call));
  let parent = call.request && journal.state.parent;
  while (parent) {
    const { sessionId, callId } = parent;
    const above = await journals.find(sessionId);
    await above?.commit(({ calls }) =>
      calls.get(callId)?.delegated && calls.get(callId)!.outcome ? [{ type: 'call.disputed', callId }] : undefined,
    );
    parent = above?.state.parent;
  }
}
