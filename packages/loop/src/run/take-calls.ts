import { checkCall, runCalls } from '../call/call-path.js';
import type { CallSite } from '../call/call-site.js';
import { isVerdictCurrent, type CheckedCall, type ClearedCall } from '../call/claim.js';
import { findTool } from '../call/resolve.js';
import { checksTimedOut, type Verdict } from '../call/verdict.js';
import type { Refusal } from '../gates/gate.js';
import type { Waiting } from '../gates/request-approval.js';
import type { NewEvent } from '../log/log-event.js';
import { race } from '../ports/race.js';
import { phaseOf, refusalOf, type CallState } from '../state/call.js';
import { openCalls } from '../state/session.js';
import { checkSpan } from '../views/spans.js';
import type { SessionRunner } from './session-runner.js';

/** Takes the calls in one phase down the call path, in order. It returns early if another process gets ahead. */
export async function takeCalls(runner: SessionRunner, phase: 'proposed' | 'approved'): Promise<void> {
  // Copies, because the journal's own move on while checks are awaited.
  const calls = openCalls(runner.state, phase).map((call) => ({ call: { ...call }, seen: call.history.length }));
  const judged = new Map<string, CheckedCall>();
  const judge = async ({ call, seen }: (typeof calls)[number]): Promise<CheckedCall | undefined> => {
    const { effects } = runner.state;
    const earlier = judged.get(call.id);
    const verdict = earlier?.effects === effects ? earlier.verdict : await checkInTime(runner, call);
    return verdict && judged.set(call.id, { call, seen, effects, verdict }).get(call.id);
  };

  // The turn's approvals are requested together and first, so that none waits behind a slow call.
  if (phase === 'proposed' && calls.length > 1) {
    for (const one of calls) if (mayAsk(runner, one.call) && !(await judge(one))) return;
    await setAside(
      runner,
      [...judged.values()].filter((one): one is CheckedCall<Waiting> => one.verdict.kind === 'ask'),
    );
  }

  const readers: ClearedCall[] = [];
  const runReaders = (): Promise<boolean> | true => readers.length === 0 || runCalls(runner, readers.splice(0));
  for (const one of calls) {
    if (openCalls(runner.state, 'running').length > 0) return;
    if (phaseOf(runner.state.calls[one.call.id]!) !== phase) continue;
    const isReader = findTool(runner.services.registry, one.call)?.spec.readOnly === true;
    if (!isReader && !(await runReaders())) return;
    const next = await judge(one);
    if (!next) return;
    if (next.verdict.kind !== 'run') {
      if (!(await setAside(runner, [next as CheckedCall<Waiting | Refusal>]))) return;
    } else if (isReader) readers.push(next as ClearedCall);
    else {
      if (!(await runCalls(runner, [next as ClearedCall]))) return;
      // An unknown outcome may have parked the session, and a child has its turn before the calls after it.
      if (phase === 'approved' || runner.state.calls[one.call.id]!.delegated) return;
    }
  }
  await runReaders();
}

/** The verdict on a call, or undefined if the caller gave up first. */
async function checkInTime(site: CallSite, call: CallState): Promise<Verdict | undefined> {
  const { traced, clock, limits } = site.services;
  const checking = traced(
    () => checkSpan(call),
    () => checkCall(site, call),
  );
  const first = await race(clock, checking, limits.checkTimeoutMs, site.halt);
  if (first === 'cancelled') return undefined;
  return first === 'timeout' ? checksTimedOut(site.services) : first.value;
}

function mayAsk({ services }: SessionRunner, call: CallState): boolean {
  return (
    services.options.policy !== undefined ||
    (findTool(services.registry, call)?.spec.approval.kind ?? 'never') !== 'never'
  );
}

/** Records the calls that will not run now: each waits or is refused. False if every verdict is out of date. */
function setAside(
  { services, journal }: SessionRunner,
  calls: readonly CheckedCall<Waiting | Refusal>[],
): Promise<boolean> {
  return journal.commit((state, now) => {
    const events = calls
      .filter((one) => isVerdictCurrent(state, one))
      .map(({ call, verdict }): NewEvent => {
        if (verdict.kind === 'refuse') return refusalOf(call, verdict.outcome);
        // A call that has started once is past asking: nobody could say what they were approving.
        if (call.started)
          return refusalOf(call, {
            status: 'denied',
            reason: 'changed',
            text: 'This call now needs approval. Send it again.',
          });
        const { request, expiresInMs } = verdict;
        return services.signer.sign(
          expiresInMs === undefined ? request : { ...request, expiresAt: now + expiresInMs },
          now,
        );
      });
    return events.length > 0 ? events : undefined;
  });
}
