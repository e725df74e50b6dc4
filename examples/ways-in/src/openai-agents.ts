import { Agent, run, RunState, setTracingDisabled } from '@openai/agents';
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing';
import runtime from './app.js';
import { openAiAgentsTools } from './openai-agents-tools.js';
import { ledger } from './refund.js';
import { approvePending, clerk } from './staff.js';

setTracingDisabled(true);

// A stand-in with fixed replies. Any model goes in its place.
const model = new ScriptedModel([
  [functionCall('refund', { orderId: 'A-1', amount: 250 }, { callId: 'call_0' })],
  [assistantMessage('Refunded.')],
  [assistantMessage('Refunded.')],
]);
const agent = new Agent({ name: 'desk', model, tools: await openAiAgentsTools(runtime, clerk, 'run-1') });

const paused = await run(agent, 'Refund 250 on A-1.');
console.log('waiting:', paused.interruptions[0]?.name);
const saved = paused.state.toString();

await approvePending(runtime);
for (const attempt of ['answer:', 'replayed:']) {
  const state = await RunState.fromString(agent, saved);
  // This only lets the SDK go on. The runtime's log says whether the call may run.
  for (const interruption of state.getInterruptions()) state.approve(interruption);
  console.log(attempt, (await run(agent, state)).finalOutput);
}
console.log('refunds paid:', ledger.length);
await runtime.close();
