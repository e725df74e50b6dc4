import { messageOf } from '@countersign/core/internal';
import type { ApprovalRequest, Caller, CallStatus, ToolRuntime } from '@countersign/loop';
import { openStored } from '../app/warn-of-memory.js';
import { EXIT, EXIT_OF_CALL, UsageError } from '../exit-codes.js';
import { jsonObjectOf, PRINCIPAL_OPTIONS, principalOf, type Values } from '../options.js';
import { nameOf, quoted } from '../terminal/layout.js';
import type { Command, Invocation, Report } from './command.js';

export const approve: Command = {
  name: 'approvals approve',
  operands: ['ID'],
  summary: 'Approve a request as a principal. With --run, also run the call.',
  options: ['app', ...PRINCIPAL_OPTIONS, 'edit', 'comment', 'run'],
  async run(invocation) {
    const { operands, values } = invocation;
    const by = deciderOf(values);
    const edit = values.edit === undefined ? undefined : jsonObjectOf(values.edit, '--edit');
    const runtime = await openStored(invocation);
    const decided = await runtime.approvals.approve(operands[0]!, { by, edit, comment: values.comment });
    const isResumed = !values.run || (await resume(runtime, decided, invocation));
    const report = await reportOn(runtime, decided);
    const exit = values.run ? EXIT_OF_CALL[report.json.callStatus] : EXIT.ok;
    return { ...report, exit: exit === EXIT.ok && !isResumed ? EXIT.failed : exit };
  },
};

export const reject: Command = {
  name: 'approvals reject',
  operands: ['ID'],
  summary: 'Reject a request as a principal.',
  options: ['app', ...PRINCIPAL_OPTIONS, 'reason'],
  async run(invocation) {
    const { operands, values } = invocation;
    const by = deciderOf(values);
    const runtime = await openStored(invocation);
    return reportOn(runtime, await runtime.approvals.reject(operands[0]!, { by, reason: values.reason }));
  },
};

const STANDINGS: Record<CallStatus, string> = {
  waiting: 'The call has not run yet. It runs when a worker or the app resumes its session.',
  running: 'The call is running.',
  ok: 'The call has run.',
  error: 'The call ended in an error.',
  denied: 'The call has not run, and never will.',
  unknown: 'The call started and gave no result. It may have had its effect.',
};

function deciderOf(values: Values): Caller {
  const by = principalOf(values);
  if (by) return by;
  throw new UsageError('A decision needs a principal: --as ID, with --role and --tenant, or --principal JSON.');
}

/** The decision is stored by now and the call may have run, so a failure here must not hide the report. */
async function resume(runtime: ToolRuntime, { sessionId }: ApprovalRequest, from: Invocation): Promise<boolean> {
  try {
    await runtime.resume(sessionId, { signal: from.signal });
    return true;
  } catch (error) {
    from.terminal.say('error', `The decision stands, but session ${sessionId} did not finish: ${messageOf(error)}`);
    return false;
  }
}

async function reportOn(runtime: ToolRuntime, decided: ApprovalRequest): Promise<Report & { json: ApprovalRequest }> {
  const request = await runtime.approvals.get(decided.id).catch((cause: unknown) => {
    throw new Error(`${decided.id} is ${decided.status}, but its call cannot be read: ${messageOf(cause)}`, { cause });
  });
  const { id, status, tool, decision, callStatus, history } = request;
  const lines = [
    `${id} (${tool}) is ${status} by ${nameOf(decision?.by)}.`,
    STANDINGS[callStatus],
    ...quoted(history.at(-1)?.content ?? ''),
  ];
  return { json: request, lines };
}
