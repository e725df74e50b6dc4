import { perform, prepare } from '../call/call-path.js';
import { isUntouched, type ClearedCall } from '../call/claim.js';
import { refusal } from '../call/outcomes.js';
import { resolve } from '../call/resolve.js';
import type { Asks, Refused, Verdict } from '../call/verdict.js';
import type { NewEvent } from '../log/log-event.js';
import { phaseOf, type CallState } from '../state/call.js';
import { openCalls } from '../state/session.js';
import type { Drive } from './drive.js';

interface Judged<V extends Verdict = Verdict> extends Omit<ClearedCall, 'verdict'> {
  readonly verdict: V;
}

/** Takes the calls in one phase down the call path, in order. It returns early if another process gets ahead. */
export async function takeCalls(drive: Drive, phase: 'proposed' | 'approved'): Promise<void> {
  // Copies, because the journal's own move on while checks are awaited.
  const calls = openCalls(drive.state, phase).map((call) => ({ call: { ...call }, seen: call.history.length }));
  const judged = new Map<string, Judged>();
  const judge = async ({ call, seen }: (typeof calls)[number]): Promise<Judged | undefined> => {
    const { effects } = drive.state;
    const earlier = judged.get(call.id);
    const verdict = earlier?.effects === effects ? earlier.verdict : await prepare(drive, call);
    return verdict && judged.set(call.id, { call, seen, effects, verdict }).get(call.id);
  };

  // The turn's approvals are requested together and first, so that none waits behind a slow call.
  if (phase === 'proposed' && calls.length > 1) {
    for (const one of calls) if (mayAsk(drive, one.call) && !(await judge(one))) return;
    await setAside(
      drive,
      [...judged.values()].filter((one): one is Judged<Asks> => one.verdict.kind === 'ask'),
    );
  }

  const readers: ClearedCall[] = [];
  const runReaders = (): Promise<boolean> | true => readers.length === 0 || perform(drive, readers.splice(0));
  for (const one of calls) {
    if (openCalls(drive.state, 'running').length > 0) return;
    if (phaseOf(drive.state.calls.get(one.call.id)!) !== phase) continue;
    const isReader = resolve(drive.env, one.call)?.spec.readOnly === true;
    if (!isReader && !(await runReaders())) return;
    const next = await judge(one);
    if (!next) return;
    if (next.verdict.kind !== 'run') {
      if (!(await setAside(drive, [next as Judged<Asks | Refused>]))) return;
    } else if (isReader) readers.push(next as ClearedCall);
    else {
      if (!(await perform(drive, [next as ClearedCall]))) return;
      // An unknown outcome may have parked the session, and a child has its turn before the calls after it.
      if (phase === 'approved' || drive.state.calls.get(one.call.id)!.delegated) return;
    }
  }
  await runReaders();
}

function mayAsk({ env }: Drive, call: CallState): boolean {
  return env.options.policy !== undefined || (resolve(env, call)?.spec.approval.kind ?? 'never') !== 'never';
}

/** Records the calls that will not run now: each waits or is refused. False if every verdict is out of date. */
function setAside({ env, journal }: Drive, calls: readonly Judged<Asks | Refused>[]): Promise<boolean> {
  return journal.commit((state, now) => {
    const events = calls
      .filter((one) => isUntouched(state, one))
      .map(({ call, verdict }): NewEvent => {
        if (verdict.kind === 'refuse') return refusal(call, verdict.outcome);
        // A call that has started once is past asking: nobody could say what they were approving.
        if (call.started)
          return refusal(call, {
            status: 'denied',
            reason: 'changed',
            text: 'This call now needs approval. Send it again.',
          });
        const { request, expiresInMs } = verdict;
        return env.signer.sign(expiresInMs === undefined ? request : { ...request, expiresAt: now + expiresInMs }, now);
      });
    return events.length > 0 ? events : undefined;
  });
}
