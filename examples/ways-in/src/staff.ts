import type { ToolRuntime } from '@countersign/loop';

export const clerk = { id: 'clerk' };
export const manager = { id: 'boss', roles: ['manager'] };

/** Stands in for a manager at the inbox. */
export async function approvePending(runtime: ToolRuntime): Promise<void> {
  const { items } = await runtime.approvals.list({ for: manager, status: 'pending' });
  for (const { id, summary } of items) {
    await runtime.approvals.approve(id, { by: manager });
    console.log('approved:', summary);
  }
}
