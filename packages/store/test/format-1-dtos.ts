import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it, jest } from '@jest/globals';
import { createRuntime, type Store } from '@countersign/loop';
import { fingerprintOf } from '../../loop/src/setup/fingerprint.js';
import { clerk, dtoTools, manager, type CALLS } from './fixtures/dto-app.js';

const rows = readFileSync(new URL('fixtures/format-1-dtos.sql', import.meta.url), 'utf8');

/** What the release would have given each handler, beside the amount. */
const INPUTS: Record<Exclude<keyof typeof CALLS, 'reread'>, object> = {
  nullable: { urgent: true },
  documented: { status: 'draft' },
  unvalidated: { memo: { text: 'none' } },
  allowed: { nick: 'Ada' },
  grouped: { sku: 'B-7', reason: 'r' },
  inherited: { note: 'n' },
  computed: { name: 'n', ref: 'REF-2026-1', since: 5 },
};

export function opensDtoRequests(load: (moreRows: string) => Promise<Store>): void {
  beforeAll(() => void jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined));
  afterAll(() => void jest.restoreAllMocks());

  async function open() {
    const handled: object[] = [];
    const runtime = createRuntime({ tools: dtoTools((input) => handled.push(input)), store: await load(rows) });
    const { items } = await runtime.approvals.list({ for: manager, status: 'pending' });
    const requestOf = (name: string) => items.find(({ tool }) => tool === name)!;
    return { runtime, handled, requestOf };
  }

  it("holds fingerprints that today's schemas no longer have", async () => {
    const specs = await (await open()).runtime.tools();
    expect(
      specs
        .filter((spec) => !rows.includes(fingerprintOf(spec)))
        .map(({ name }) => name)
        .sort(),
    ).toEqual(Object.keys(INPUTS).sort());
  });

  it.each([
    ['as it was asked', undefined, 600],
    ['after an edit', { amount: 550 }, 550],
  ])('runs each request once, %s', async (_, edit, amount) => {
    const { runtime, handled, requestOf } = await open();
    for (const name of Object.keys(INPUTS)) {
      await runtime.approvals.approve(requestOf(name).id, { by: manager, edit });
      await runtime.resume(requestOf(name).sessionId);
      await runtime.resume(requestOf(name).sessionId);
    }
    expect(handled).toEqual(Object.values(INPUTS).map((input) => ({ amount, ...input })));
  });

  it('runs a request as it was approved, where the schema is the same and the input would differ', async () => {
    const { runtime, handled, requestOf } = await open();
    await runtime.approvals.approve(requestOf('reread').id, { by: manager });
    expect((await runtime.resume(requestOf('reread').sessionId)).calls[0]!.status).toBe('ok');
    expect(handled).toEqual([{ amount: 600, rush: false }]);
  });

  it('still checks an edit', async () => {
    const { runtime, requestOf } = await open();
    const approving = runtime.approvals.approve(requestOf('nullable').id, { by: manager, edit: { amount: 0 } });
    await expect(approving).rejects.toMatchObject({ code: 'invalid_edit' });
  });

  it("reads a new call by today's schema", async () => {
    const { runtime, handled } = await open();
    const call = await runtime.call({ name: 'nullable', arguments: { amount: 1, folderId: null }, principal: clerk });
    await runtime.approvals.approve(call.approvalId!, { by: manager });
    await runtime.resume(call.sessionId);
    expect(handled).toEqual([{ amount: 1, folderId: null }]);
  });
}
