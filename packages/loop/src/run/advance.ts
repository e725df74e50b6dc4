import { CountersignError } from '@countersign/core';
import { reportToParent } from '../delegation/delegation.js';
import { awaitsModel, nextStep, type Step } from '../state/next-step.js';
import { openCalls, parkedOn } from '../state/session.js';
import { askModel } from './ask-model.js';
import { confirmInline } from './confirm-inline.js';
import { Drive } from './drive.js';
import { cancelEvents, overdueEvents } from './end-calls.js';
import { takeCalls } from './take-calls.js';

const STEPS: Record<Step, (drive: Drive) => Promise<unknown>> = {
  overdue: ({ env, journal }) => journal.commit((state, now) => overdueEvents(env, state, now)),
  proposed: (drive) => takeCalls(drive, 'proposed'),
  approved: (drive) => takeCalls(drive, 'approved'),
  model: askModel,
  report: reportToParent,
};

/** The loop: does what the log says is next, until the session is finished or waits on someone else. */
export async function advance(drive: Drive): Promise<void> {
  const { env, journal } = drive;
  const runId = drive.state.run.id;
  const asked = new Set<string>();
  const renewal = setInterval(() => renewLease(drive), drive.patienceMs / 2).unref();
  try {
    if (await env.unsaved.flush(drive.state.id)) await journal.refresh();
    let retryModel = drive.state.run.stopped === 'model_failed' && !drive.state.parent;
    while (!drive.isHalted) {
      if (drive.state.open.size > 0 && (await advanceChild(drive))) continue;
      let step = nextStep(drive.state, Date.now());
      const isBusy = step === 'overdue' || step === 'proposed';
      if (!isBusy && drive.options.onApproval && (await confirmInline(drive, asked))) continue;
      // A late result is appended beside this loop. Nothing may be built on it, or returned, until it is stored.
      if (journal.isAhead) {
        await journal.refresh();
        continue;
      }
      if (!step && retryModel && isReadyForModel(drive)) [step, retryModel] = ['model', false];
      if (!step) return;
      await STEPS[step](drive);
    }
    await stopRun(drive, runId);
    if (nextStep(drive.state, Date.now()) === 'report') await reportToParent(drive);
  } catch (error) {
    // A child's caller is its parent's model, which hears of the failure as the result of its call.
    if (!(drive.state.parent && error instanceof CountersignError && error.code === 'model_failed')) throw error;
    env.report(error, { sessionId: drive.state.id });
    if (nextStep(drive.state, Date.now()) === 'report') await reportToParent(drive);
  } finally {
    clearInterval(renewal);
    journal.leaseMs = 0;
  }
}

/** Carries on a child session that this drive has not been to. False when there is none. */
async function advanceChild(drive: Drive): Promise<boolean> {
  const { env, journal, options, children } = drive;
  const call = openCalls(drive.state, 'delegated').find(({ id }) => !children.has(id));
  if (!call) return false;
  const child = new Drive(env, await env.open(call.delegated!.childId, options.onEvent), options, drive.halt);
  children.set(call.id, child);
  await advance(child);
  await journal.refresh();
  return true;
}

/** A worker leaves a run alone once its model has failed. Whoever resumes it means to try again. */
function isReadyForModel({ state }: Drive): boolean {
  const isRunning = [...state.open].some((call) => call.started && !call.lost);
  return !isRunning && awaitsModel(state, parkedOn(state) !== undefined);
}

/** Tells workers that this process is alive, while a slow model or check keeps it from appending. */
function renewLease({ env, journal }: Drive): void {
  journal
    .commit((state, now) => (nextStep(state, now) ? [] : undefined))
    .catch((error: unknown) => env.report(error, { sessionId: journal.state.id }));
}

async function stopRun({ env, journal }: Drive, runId: string): Promise<void> {
  journal.leaseMs = 0;
  await journal.commit((state, now) => {
    const step = nextStep(state, now);
    const hasWork = step !== undefined;
    // An append of nothing gives up the lease, so that a worker takes what is left at once.
    const handOver = hasWork ? [] : undefined;
    // A later message has started a run that is not this caller's to stop.
    if (state.run.id !== runId) return handOver;
    const cancelled = cancelEvents(env, state, 'it was cancelled.');
    const isCutShort = state.kind === 'run' && !state.run.stopped && hasWork && step !== 'report';
    if (isCutShort) return [...cancelled, { type: 'run.stopped', reason: 'cancelled' }];
    return cancelled.length > 0 ? cancelled : handOver;
  });
}
