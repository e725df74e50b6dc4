import { CountersignError, type Principal } from '@countersign/core';
import type { AuditFilters, AuditRecord, Page, ToolRuntime } from '@countersign/loop';
import { notFound, sameIdentity, tenantOf } from '@countersign/loop/internal';

export interface Viewer {
  readonly runtime: ToolRuntime;
  readonly principal: Principal;
  readonly isOperator: () => Promise<boolean>;
}

/** The most pages of a tenant's calls that one request looks through for the viewer's own. */
const MAX_PAGES = 10;

interface Access {
  readonly maySettle: boolean;
}

/** Undefined when the call is not the viewer's to see. */
async function accessTo({ runtime, principal, isOperator }: Viewer, record: AuditRecord): Promise<Access | undefined> {
  if (tenantOf(record.requester) !== tenantOf(principal)) return undefined;
  if (await isOperator()) return { maySettle: true };
  if (!record.approvalId) return sameIdentity(record.requester, principal) ? { maySettle: false } : undefined;
  try {
    const { allowed = [] } = await runtime.approvals.get(record.approvalId, { for: principal });
    return { maySettle: allowed.includes('settle') };
  } catch (error) {
    if (error instanceof CountersignError && error.code === 'not_found') return undefined;
    throw error;
  }
}

export async function visibleCall(viewer: Viewer, callId: string): Promise<Access & { record: AuditRecord }> {
  const record = await viewer.runtime.audit.get(callId);
  const access = await accessTo(viewer, record);
  if (!access) throw notFound('call', callId);
  return { ...access, record };
}

export async function visibleCalls(viewer: Viewer, filters: AuditFilters): Promise<Page<AuditRecord>> {
  const tenant = tenantOf(viewer.principal) ?? null;
  let { cursor } = filters;
  for (let pages = 1; ; pages++) {
    const page = await viewer.runtime.audit.list({ ...filters, tenant, cursor });
    const access = await Promise.all(page.items.map((record) => accessTo(viewer, record)));
    const items = page.items.filter((_, i) => access[i]);
    if (items.length > 0 || !page.cursor || pages === MAX_PAGES) return { ...page, items };
    cursor = page.cursor;
  }
}
