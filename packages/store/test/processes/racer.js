// One of several replicas. It makes its share of the requests, then answers and resumes every one, as the others do.
import { once } from 'node:events';
import { clerk, manager, openDesk, record, settings } from './desk.js';

const { rank, racers, requests } = settings;
const runtime = openDesk();

/** Gives the test a list, and waits until it has every racer's. */
async function exchange(share) {
  process.channel.ref();
  process.send(share);
  const [all] = await once(process, 'message');
  process.channel.unref();
  return all;
}

await exchange([]);
const made = [];
for (let n = rank; n < requests; n += racers) {
  const order = `order${n}`;
  const { approvalId, sessionId } = await runtime.call({
    name: 'refund',
    arguments: { order, amount: 250 },
    principal: clerk,
  });
  made.push({ order, approvalId, sessionId });
}

for (const [n, { order, approvalId, sessionId }] of (await exchange(made)).entries()) {
  // Each racer's answer is its own, so the ledger shows whose was followed.
  const amount = (n + rank) % 4 === 0 ? undefined : 101 + rank;
  try {
    if (amount) await runtime.approvals.approve(approvalId, { by: manager, edit: { amount } });
    else await runtime.approvals.reject(approvalId, { by: manager });
    record('decisions', { order, approvalId, amount, by: manager.id });
  } catch (error) {
    if (error.code !== 'already_decided') throw error;
  }
  await runtime.resume(sessionId);
}
await runtime.close();
