import { providerModel, SCRIPTED_REQUEST, scriptedClerk } from './choose-model.js';
import { openDesk, serve } from './desk.js';
import { scriptedManager, terminalManager } from './manager.js';
import { OrderBook } from './order-book.js';
import { labelled, print } from './print.js';

async function main(): Promise<void> {
  const setting = process.env.COUNTERSIGN_MODEL;
  const ownRequest = process.argv.slice(2).join(' ');
  if (ownRequest && !setting) {
    throw new Error('The scripted model cannot read your request. Set COUNTERSIGN_MODEL, such as openai:gpt-5.5.');
  }
  const model = setting ? await providerModel(setting, process.env) : scriptedClerk();
  const request = ownRequest || SCRIPTED_REQUEST;
  print('using', setting || 'A scripted model. For a real one set COUNTERSIGN_MODEL, such as openai:gpt-5.5.');
  print('user', request);

  const orders = new OrderBook();
  const runtime = openDesk(orders, model);
  try {
    const { status, reason } = await serve(runtime, request, process.stdin.isTTY ? terminalManager : scriptedManager);
    if (status === 'waiting') print('decision', 'Left undecided, so the refund does not run.');
    else if (status !== 'done') throw new Error(`The run did not finish: ${reason ?? status}.`);
  } finally {
    print('refunds', orders.refunds.map(({ amount, orderId }) => `${amount} on ${orderId}`).join(', ') || 'None.');
    await runtime.close();
  }
}

try {
  await main();
} catch (error) {
  // A provider's error can hold its own text, or the model's.
  console.error(labelled('error', error instanceof Error ? error.message : String(error)));
  process.exitCode = 1;
}
