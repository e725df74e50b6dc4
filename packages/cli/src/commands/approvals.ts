import type { ApprovalDetails, ApprovalRequest, ApprovalStatus } from '@countersign/loop';
import { openStored } from '../app/warn-of-memory.js';
import { UsageError } from '../exit-codes.js';
import { PRINCIPAL_OPTIONS, viewerOf } from '../options.js';
import { historyLines } from '../terminal/history-lines.js';
import { indent, nameOf, quoted, table } from '../terminal/layout.js';
import { jsonLines } from '../terminal/visible.js';
import type { Command } from './command.js';

export const listApprovals: Command = {
  name: 'approvals list',
  operands: [],
  summary: 'List the requests that wait. With a principal, those that it may decide.',
  options: ['app', ...PRINCIPAL_OPTIONS, 'status', 'limit', 'cursor'],
  async run(invocation) {
    const { status = ['pending'], limit, cursor } = invocation.values;
    if (limit !== undefined && !/^[1-9]\d*$/.test(limit)) throw new UsageError('--limit must be a number above zero.');
    const filters = {
      ...viewerOf(invocation.values),
      ...(!status.includes('all') && { status: status as ApprovalStatus[] }),
      ...(limit !== undefined && { limit: Number(limit) }),
      ...(cursor !== undefined && { cursor }),
    };
    const page = await (await openStored(invocation)).approvals.list(filters);
    const more = page.cursor ? [`For more, add --cursor=${page.cursor}`] : [];
    return { json: page, lines: [...listOf(page.items), ...more] };
  },
};

export const showApproval: Command = {
  name: 'approvals show',
  operands: ['ID'],
  summary: 'Show a request with its whole input and its history.',
  options: ['app', ...PRINCIPAL_OPTIONS],
  async run(invocation) {
    const viewer = viewerOf(invocation.values);
    const details = await (await openStored(invocation)).approvals.get(invocation.operands[0]!, viewer);
    return { json: details, lines: detailsOf(details) };
  },
};

function listOf(requests: readonly ApprovalRequest[]): string[] {
  if (requests.length === 0) return ['No requests.'];
  const rows = requests.map((one) => [one.id, one.status, one.tool, nameOf(one.requester), one.summary]);
  return table([['ID', 'STATUS', 'TOOL', 'REQUESTER', 'SUMMARY'], ...rows]);
}

function detailsOf(request: ApprovalDetails): string[] {
  return [
    ...table([
      ['Approval', request.id],
      ['Status', `${request.status} (${request.kind})`],
      ['Call', request.callStatus],
      ['Tool', request.tool],
      ['Requester', nameOf(request.requester)],
      ['Session', request.sessionId],
      ['Expires', request.expiresAt],
      ['Editable', request.editable.join(', ') || undefined],
      ['You may', request.allowed && (request.allowed.join(', ') || 'do nothing')],
    ]),
    'Summary',
    ...quoted(request.summary),
    'Input',
    ...indent(jsonLines(request.input)),
    'History',
    ...historyLines(request.history),
  ];
}
