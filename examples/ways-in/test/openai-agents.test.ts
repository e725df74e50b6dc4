import { readFileSync } from 'node:fs';
import { beforeEach, expect, it } from '@jest/globals';
import { createRuntime, memoryStore } from '@countersign/loop';
import { Agent, run, RunState, setTracingDisabled } from '@openai/agents';
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing';
import { ALL_CASES, EXACT_INPUTS, finder } from '../../../packages/core/test/arguments/long-ids.js';
import { openAiAgentsTools } from '../src/openai-agents-tools.js';
import { ledger, Refund } from '../src/refund.js';
import { clerk, manager } from '../src/staff.js';

setTracingDisabled(true);
beforeEach(() => void ledger.splice(0));

const refund = (amount, callId = 'call_0') => functionCall('refund', { orderId: 'A-1', amount }, { callId });
const paid = () => ledger.map(({ amount }) => amount);

async function agentOf(runtime, calls = [], runId = 'run-1') {
  const model = new ScriptedModel([...calls, [assistantMessage('Done.')]]);
  return new Agent({ name: 'desk', model, tools: await openAiAgentsTools(runtime, clerk, runId) });
}

/** Approves in the SDK, as anyone who holds the saved state can, and gives what the model then read. */
async function replay(runtime, saved) {
  const agent = await agentOf(runtime);
  const state = await RunState.fromString(agent, saved);
  for (const interruption of state.getInterruptions()) state.approve(interruption);
  const { history } = await run(agent, state);
  return history.filter(({ type }) => type === 'function_call_result').map(({ output }) => output.text);
}

it('pays once, and only after the manager has approved, however often a RunState is replayed', async () => {
  const store = memoryStore();
  const deploy = () => createRuntime({ tools: [Refund], store });
  const paused = await run(await agentOf(deploy(), [[refund('20', 'a'), refund(250, 'b')]]), 'Refund both.');
  expect(paused.interruptions).toHaveLength(1);
  const saved = paused.state.toString();

  expect(await replay(deploy(), saved)).toEqual(['{"paid":20}', expect.stringMatching(/approv/)]);
  expect(paid()).toEqual([20]);

  const { items } = await deploy().approvals.list({ for: manager, status: 'pending' });
  expect(items).toHaveLength(1);
  await deploy().approvals.approve(items[0].id, { by: manager });
  await Promise.all([replay(deploy(), saved), replay(deploy(), saved)]);
  expect(await replay(deploy(), saved)).toEqual(['{"paid":20}', '{"paid":250}']);
  expect(paid()).toEqual([20, 250]);
});

it('keeps apart two runs whose calls share an id', async () => {
  const runtime = createRuntime({ tools: [Refund] });
  for (const runId of ['run-1', 'run-2']) await run(await agentOf(runtime, [[refund(20)]], runId), 'Refund.');
  expect(paid()).toEqual([20, 20]);
});

it('refuses each id that the SDK has rounded, and takes large quantities', async () => {
  const { tool, seen } = finder();
  const steps = ALL_CASES.map((text, at) => [{ ...functionCall('find', {}, { callId: `c${at}` }), arguments: text }]);
  await run(await agentOf(createRuntime({ tools: [tool] }), steps), 'Find.', { maxTurns: steps.length + 1 });
  expect(seen).toEqual(EXACT_INPUTS);
});

it('is the recipe that the docs print', () => {
  const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');
  expect(read('../../../docs/other-sdks.md')).toContain(read('../src/openai-agents-tools.ts'));
});
