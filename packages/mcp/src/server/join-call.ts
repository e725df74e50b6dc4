// MCP has no idempotency key, so a client that asks again must be led to the call that it has made already.
import { CountersignError } from '@countersign/core';
import type { CallOptions, CallResult, OperationOptions, RuntimeEvent } from '@countersign/loop';
import type { Host, SessionFacts } from '@countersign/loop/internal';
import type { Ledger } from './ledger.js';
import type { Visit } from './service.js';
import { isOver } from './tool-result.js';

/** For a tool that may ask for approval. It joins the identical call that waits; calls that need none are never merged. */
export async function callUnderKey(
  { runtime, host }: Visit,
  ledger: Ledger,
  options: CallOptions,
): Promise<CallResult> {
  // A key may lead to the ended call of another request. It is then released, and this call is made under the next.
  for (;;) {
    const { key } = await ledger.current();
    let isOwn = false;
    const onEvent = (event: RuntimeEvent): unknown => {
      isOwn ||= event.type === 'call.started' || event.type === 'call.finished';
      return options.onEvent?.(event);
    };
    const onApproval: CallOptions['onApproval'] = async (request) => {
      // The user may take minutes, and the ledger must not be pruned meanwhile.
      await ledger.hold(key, (await rootOf(host, request.sessionId)).id);
      return options.onApproval?.(request);
    };
    const result = await runtime.call({ ...options, key, onEvent, onApproval });
    const isOpenTask =
      !isOver(result) && !result.approvalId && (await rootOf(host, result.sessionId)).call!.hasDelegated;
    if (result.approvalId || isOpenTask || ledger.leadsTo(result.sessionId)) {
      return ledger.hold(key, result.sessionId).then(() => result);
    }
    const released = ledger.release({ key });
    // The call has run, so a store that fails now must not hide its result. The next repeat releases the key.
    if (isOwn || options.signal?.aborted) return released.catch(() => {}).then(() => result);
    await released;
  }
}

/** For any other tool. Its call enters the ledger only if it delegates, and repeats are led to it from then on. */
export async function callOrFollow(visit: Visit, ledger: Ledger, options: CallOptions): Promise<CallResult> {
  const open = (await ledger.peek())?.sessionId;
  const followed = open === undefined ? undefined : await resumeCall(visit, open, options).catch(ignoreNotFound);
  if (followed) return followed;
  if (open !== undefined) await ledger.release({ sessionId: open });

  let adopting: Promise<unknown> | undefined;
  const onEvent = (event: RuntimeEvent): unknown => {
    if (event.type === 'call.delegated') {
      adopting ??= ledger
        .adopt(event.sessionId)
        .catch((error: unknown) => visit.host.report(error, { callId: event.callId }));
    }
    return options.onEvent?.(event);
  };
  return visit.runtime.call({ ...options, onEvent }).finally(() => adopting);
}

export async function resumeCall(
  { host, principal }: Visit,
  sessionId: string,
  { signal, onEvent, onApproval }: OperationOptions,
): Promise<CallResult> {
  return (await host.resumeAs(sessionId, principal, { signal, onEvent, onApproval })).calls[0]!;
}

/** The session that the user is in, which for a child session is its first parent. */
export async function rootOf(host: Host, sessionId: string): Promise<SessionFacts> {
  const session = await host.describeSession(sessionId);
  return session.parentId === undefined ? session : rootOf(host, session.parentId);
}

export function ignoreNotFound(error: unknown): undefined {
  if (error instanceof CountersignError && error.code === 'not_found') return undefined;
  throw error;
}
