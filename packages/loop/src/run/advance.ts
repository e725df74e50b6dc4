import { CountersignError } from '@countersign/core';
import { reportToParent } from '../delegation/delegation.js';
import { awaitsModel, nextStep, type Step } from '../state/next-step.js';
import { openCalls, parkedOn } from '../state/session.js';
import { askModel } from './ask-model.js';
import { confirmInline } from './confirm-inline.js';
import { cancelEvents, overdueEvents } from './end-calls.js';
import { SessionRunner } from './session-runner.js';
import { takeCalls } from './take-calls.js';

const STEPS: Record<Step, (runner: SessionRunner) => Promise<unknown>> = {
  overdue: ({ services, journal }) => journal.commit((state, now) => overdueEvents(services, state, now)),
  proposed: (runner) => takeCalls(runner, 'proposed'),
  approved: (runner) => takeCalls(runner, 'approved'),
  model: askModel,
  report: reportToParent,
};

/** The loop: does what the log says is next, until the session is finished or waits on someone else. */
export async function advance(runner: SessionRunner): Promise<void> {
  const { services, journal } = runner;
  const runId = runner.state.run.id;
  const asked = new Set<string>();
  const stopRenewing = keepRenewing(runner);
  try {
    if (await services.unsaved.flush(runner.state.id)) await journal.refresh();
    let retryModel = runner.state.run.stopped === 'model_failed' && !runner.state.parent;
    while (!runner.isHalted) {
      if (runner.state.open.length > 0 && (await advanceChild(runner))) continue;
      let step = nextStep(runner.state, services.clock.now());
      const isBusy = step === 'overdue' || step === 'proposed';
      if (!isBusy && runner.options.onApproval && (await confirmInline(runner, asked))) continue;
      // A late result is appended beside this loop. Nothing may be built on it, or returned, until it is stored.
      if (journal.isAhead) {
        await journal.refresh();
        continue;
      }
      if (!step && retryModel && isReadyForModel(runner)) [step, retryModel] = ['model', false];
      if (!step) return;
      await STEPS[step](runner);
    }
    await stopRun(runner, runId);
    if (nextStep(runner.state, services.clock.now()) === 'report') await reportToParent(runner);
  } catch (error) {
    // A child's caller is its parent's model, which hears of the failure as the result of its call.
    if (!(runner.state.parent && error instanceof CountersignError && error.code === 'model_failed')) throw error;
    services.report(error, { sessionId: runner.state.id });
    if (nextStep(runner.state, services.clock.now()) === 'report') await reportToParent(runner);
  } finally {
    stopRenewing();
    journal.leaseMs = 0;
  }
}

/** Carries on a child session that this runner has not been to. False when there is none. */
async function advanceChild(runner: SessionRunner): Promise<boolean> {
  const { services, journal, options, children } = runner;
  const call = openCalls(runner.state, 'delegated').find(({ id }) => !children.has(id));
  if (!call) return false;
  const child = new SessionRunner(
    services,
    await services.journals.open(call.delegated!.childId, options.onEvent),
    options,
    runner.halt,
  );
  children.set(call.id, child);
  await advance(child);
  await journal.refresh();
  return true;
}

/** A worker leaves a run alone once its model has failed. Whoever resumes it means to try again. */
function isReadyForModel({ state }: SessionRunner): boolean {
  const isRunning = openCalls(state).some((call) => call.started && !call.lost);
  return !isRunning && awaitsModel(state, parkedOn(state) !== undefined);
}

/** Tells workers that this process is alive, while a slow model or check keeps it from appending. */
function keepRenewing({ services, journal }: SessionRunner): () => void {
  const schedule = (): (() => void) =>
    services.clock.setTimer(services.limits.leaseMs / 2, renew, { isBackground: true });
  let stop = schedule();
  function renew(): void {
    stop = schedule();
    journal
      .commit((state, now) => (nextStep(state, now) ? [] : undefined))
      .catch((error: unknown) => services.report(error, { sessionId: journal.state.id }));
  }
  return () => stop();
}

async function stopRun({ services, journal }: SessionRunner, runId: string): Promise<void> {
  journal.leaseMs = 0;
  await journal.commit((state, now) => {
    const step = nextStep(state, now);
    const hasWork = step !== undefined;
    // An append of nothing gives up the lease, so that a worker takes what is left at once.
    const handOver = hasWork ? [] : undefined;
    // A later message has started a run that is not this caller's to stop.
    if (state.run.id !== runId) return handOver;
    const cancelled = cancelEvents(services, state, 'it was cancelled.');
    const isCutShort = state.kind === 'run' && !state.run.stopped && hasWork && step !== 'report';
    if (isCutShort) return [...cancelled, { type: 'run.stopped', reason: 'cancelled' }];
    return cancelled.length > 0 ? cancelled : handOver;
  });
}
