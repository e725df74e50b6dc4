// A worker, and a manager beside it. It exits when nothing is left to do, or dies at the append named in `kill`.
import { setTimeout as sleep } from 'node:timers/promises';
import { startWorker } from '@countersign/store';
import { clerk, manager, openDesk, record, settings, store } from './desk.js';

const { kill, timeoutMs, isFirst } = settings;

let appends = 0;
const append = store.append.bind(store);
store.append = async (id, version, events, index) => {
  // An append of nothing renews a lease. How many there are depends on the machine's speed.
  if (events.length === 0) return append(id, version, events, index);
  const isFatal = appends + 1 === kill?.append;
  const die = () => {
    record(
      'death',
      events.map(({ type }) => type),
    );
    process.kill(process.pid, 'SIGKILL');
  };
  if (isFatal && kill.when === 'before') die();
  if (!(await append(id, version, events, index))) return false;
  if (++appends === kill?.append) die();
  record(
    'appends',
    events.map(({ type }) => type),
  );
  return true;
};

const refundOf = (order, amount) => ({
  type: 'tool_call',
  name: 'refund',
  arguments: JSON.stringify({ order, amount }),
});
const REPLIES = [refundOf('small', 40), refundOf('large', 250)];
const model = {
  async generate({ messages }) {
    record('requests', messages);
    const part = REPLIES[messages.filter(({ role }) => role === 'assistant').length];
    return { parts: [part ?? { type: 'text', text: 'Done.' }], finishReason: 'stop' };
  },
};

const runtime = openDesk({ model, timeoutMs, leaseMs: 1000 });
if (isFirst) await runtime.enqueue({ sessionId: 'chat', input: 'Refund both orders.', principal: clerk });
const worker = await startWorker(runtime, { concurrency: 1, pollIntervalMs: 100 });

// Only this loop can make a session due again, so one that is not due and has no request has come to rest.
for (;;) {
  await sleep(50);
  if ((await store.listDue(Number.MAX_SAFE_INTEGER, 1)).length > 0) continue;
  const [request] = (await runtime.approvals.list({ for: manager, status: 'pending' })).items;
  if (!request) break;
  await runtime.approvals.approve(request.id, { by: manager, edit: { amount: 180 } });
  record('decisions', { by: manager.id });
}

await worker.stop();
const atRest = appends;
const { status, text, calls } = await runtime.resume('chat');
const [{ decision }] = (await runtime.approvals.list()).items;
record('ending', { status, text, calls: calls.map((call) => call.status), decision, undone: appends - atRest });
await runtime.close();
