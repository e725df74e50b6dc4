import type { EncodedResult } from '@countersign/core/internal';
import { checkOutput } from '../call/check-output.js';
import { reopenParents } from '../call/dispute.js';
import { misfit, unencodable } from '../call/encode.js';
import type { MaskServices } from '../call/mask-error.js';
import { findTool } from '../call/resolve.js';
import type { JournalTree } from '../journal/journal-tree.js';
import type { Journal } from '../journal/journal.js';
import type { CallFinished, Outcome } from '../log/log-event.js';
import { failed, succeeded } from '../log/outcomes.js';
import { race } from '../ports/race.js';
import type { Needs } from '../setup/services.js';
import type { CallState } from '../state/call.js';
import { rejectedKeysOf } from '../state/request-keys.js';
import { callsIn, type SessionState } from '../state/session.js';

type ReportServices = MaskServices & Needs<'registry' | 'clock' | 'runAs' | 'journals'>;

/** Gives a finished child's answer to its parent's call, with the steps and tokens that it used. */
export async function reportToParent(services: ReportServices, tree: JournalTree, child: Journal): Promise<void> {
  const { sessionId, callId } = child.state.parent!;
  const { revision } = child.state;
  const parent = tree.find(sessionId);
  const call = parent?.state.calls.get(callId);
  if (parent && call && !call.outcome) {
    const { steps, usage } = child.state.run;
    const rejected = rejectedKeysOf(child.state, tree.root.state.run.startedAt);
    const outcome = await answerOf(services, child.state, call);
    const finished: CallFinished = {
      type: 'call.finished',
      callId,
      outcome,
      spent: { steps, usage },
      ...(rejected.length > 0 && { rejected }),
    };
    await parent.commit(({ calls }) => (calls.has(callId) && !calls.get(callId)!.outcome ? [finished] : undefined));
  }
  await child.commit((state) =>
    state.hasReported || state.revision !== revision ? undefined : [{ type: 'session.reported' }],
  );
  // A late success may have overtaken the answer.
  await reopenParents(services, child.state);
}

async function answerOf(services: ReportServices, child: SessionState, call: CallState): Promise<Outcome> {
  const { limits, registry, runAs } = services;
  const { run } = child;
  if (run.stopped) return failed(limits, 'tool_failed', stoppedEarly(child));
  const answer: EncodedResult = { format: 'text', text: run.text };
  const tool = findTool(registry, call);
  if (!tool?.checkOutput) return succeeded(limits, answer);
  // An agent can only write text. Where the schema wants data, that text is read as JSON.
  const result = tool.checkOutput(run.text).length === 0 ? answer : (asJson(run.text) ?? answer);
  const check = (): Promise<Outcome> =>
    checkOutput(services, tool, result).then(
      (checked) => ('issues' in checked ? misfit(limits, checked.issues) : succeeded(limits, checked.result)),
      (error: unknown) => unencodable(services, call, error),
    );
  // If the context fails, the answer stays in the child's log, and the next resume reports it.
  const first = await race(services.clock, runAs(child.principal, check), 2 * limits.checkTimeoutMs);
  if (typeof first !== 'string') return first.value;
  throw new Error(`context gave no answer in time, so the answer of session ${child.id} has not been reported yet.`);
}

function asJson(text: string): EncodedResult | undefined {
  const json = text.trim().replace(/^```(?:json)?\s*\n([^]*)\n```$/, '$1');
  try {
    JSON.parse(json);
    return { format: 'json', text: json };
  } catch {
    return undefined;
  }
}

function stoppedEarly(child: SessionState): string {
  const { agent, stopped, callIds } = child.run;
  const calls = callsIn(child, callIds).map(({ name, outcome }) => `${name} (${outcome?.status ?? 'unknown'})`);
  const made = calls.length > 0 ? `It had already made these calls: ${calls.join(', ')}.` : 'It had made no calls.';
  return `The agent "${agent}" stopped before it had finished (${stopped}). ${made}`;
}
