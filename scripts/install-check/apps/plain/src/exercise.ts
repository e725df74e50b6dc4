import assert from 'node:assert/strict';
import type { ToolSource } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';

/** Runs a `word_count` tool, and a `refund` tool that waits above 100 and writes to `ledger`. */
export async function exercise(tools: ToolSource[], ledger: number[]): Promise<void> {
  const toolCalls = [
    { name: 'word_count', arguments: { text: 'The loop keeps state explicit.' } },
    { name: 'word_count', arguments: { text: 'long '.repeat(100) } },
    { name: 'refund', arguments: { amount: 250 } },
  ];
  const runtime = createRuntime({ tools, model: scriptedModel([{ toolCalls }, { text: 'Refunded.' }]) });

  const paused = await runtime.run({ input: 'Go.', principal: { id: 'ana' } });
  assert.deepEqual(
    paused.calls.map((call) => call.status),
    ['ok', 'error', 'waiting'],
  );
  assert.equal(paused.calls[0]!.content, '{"words":5}');
  assert.equal(ledger.length, 0);

  await runtime.approvals.approve(paused.approvals[0]!.id, { by: { id: 'max', roles: ['manager'] } });
  assert.equal((await runtime.resume(paused.sessionId)).text, 'Refunded.');
  assert.deepEqual(ledger, [250]);
  await runtime.close();
}
