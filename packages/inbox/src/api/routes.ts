import { CountersignError, type JsonObject, type JsonSchema } from '@countersign/core';
import { visibleCall, visibleCalls, type Viewer } from './audit-access.js';
import { conversationBefore } from './conversation.js';
import * as schemas from './schemas.js';

interface Asked extends Viewer {
  /** What stands for `{id}` in the path. */
  readonly id: string;
  /** The query of a GET or the body of a POST, checked against `takes`. */
  readonly given: JsonObject;
}

export interface Route {
  readonly name: string;
  readonly method: 'GET' | 'POST';
  readonly path: string;
  readonly summary: string;
  readonly takes: JsonSchema;
  readonly gives: JsonSchema;
  /** The statuses of its own refusals. */
  readonly refuses?: readonly number[];
  readonly handle: (asked: Asked) => Promise<unknown>;
}

const { closed, listOf, text } = schemas;
const nothing = closed({});

/** A request that the caller is not shown cannot be told from one that does not exist, whatever they try on it. */
function deciding(decide: (asked: Asked) => Promise<unknown>): Route['handle'] {
  return async (asked) => {
    await asked.runtime.approvals.get(asked.id, { for: asked.principal });
    return decide(asked);
  };
}

export const ROUTES: readonly Route[] = [
  {
    name: 'getCaller',
    method: 'GET',
    path: '/api/me',
    summary: 'Who the caller is.',
    takes: nothing,
    gives: schemas.me,
    handle: async ({ principal, isOperator }) => ({ principal, isOperator: await isOperator() }),
  },
  {
    name: 'listApprovals',
    method: 'GET',
    path: '/api/approvals',
    summary: 'The requests that the caller made or may decide.',
    takes: closed({}, { status: listOf(schemas.approvalStatus), ...schemas.paging }),
    gives: schemas.pageOf(schemas.approval),
    handle: ({ runtime, principal, given }) => runtime.approvals.list({ ...given, for: principal, includeOwn: true }),
  },
  {
    name: 'getApproval',
    method: 'GET',
    path: '/api/approvals/{id}',
    summary: 'One request, with its history and the conversation that led to it.',
    takes: nothing,
    gives: schemas.approvalDetails,
    refuses: [404],
    async handle({ runtime, principal, id }: Asked): Promise<unknown> {
      const details = await runtime.approvals.get(id, { for: principal });
      const { rows } = await runtime.session(details.sessionId);
      return { ...details, conversation: conversationBefore(details.callId, rows) };
    },
  },
  {
    name: 'approve',
    method: 'POST',
    path: '/api/approvals/{id}/approve',
    summary: 'Approve a request, with any changes to its editable fields.',
    takes: closed({}, { edit: { type: 'object' }, comment: text }),
    gives: schemas.approval,
    refuses: [404, 409, 410, 422],
    handle: deciding(({ runtime, principal, id, given }) => runtime.approvals.approve(id, { ...given, by: principal })),
  },
  {
    name: 'reject',
    method: 'POST',
    path: '/api/approvals/{id}/reject',
    summary: 'Reject a request. The model is told the reason.',
    takes: closed({}, { reason: text }),
    gives: schemas.approval,
    refuses: [404, 409, 410],
    handle: deciding(({ runtime, principal, id, given }) => runtime.approvals.reject(id, { ...given, by: principal })),
  },
  {
    name: 'withdraw',
    method: 'POST',
    path: '/api/approvals/{id}/withdraw',
    summary: "Take back one's own request.",
    takes: nothing,
    gives: schemas.approval,
    refuses: [404, 409, 410],
    handle: deciding(({ runtime, principal, id }) => runtime.approvals.withdraw(id, { by: principal })),
  },
  {
    name: 'listCalls',
    method: 'GET',
    path: '/api/audit',
    summary:
      'The audit trail of the calls that the caller may see. A page may be short, or empty, and still have a cursor.',
    takes: closed({}, { status: listOf(schemas.callStatus), tool: text, from: text, to: text, ...schemas.paging }),
    gives: schemas.pageOf(schemas.auditRecord),
    handle: (asked) => visibleCalls(asked, asked.given),
  },
  {
    name: 'getCall',
    method: 'GET',
    path: '/api/calls/{id}',
    summary: "One call's audit record.",
    takes: nothing,
    gives: schemas.auditRecord,
    refuses: [404],
    handle: async (asked) => (await visibleCall(asked, asked.id)).record,
  },
  {
    name: 'settle',
    method: 'POST',
    path: '/api/calls/{id}/settle',
    summary: 'Record whether a call of unknown outcome took effect.',
    takes: closed({ happened: schemas.flag }, { result: {} }),
    gives: schemas.auditRecord,
    refuses: [404, 409],
    async handle(asked: Asked): Promise<unknown> {
      const { runtime, principal, id, given } = asked;
      const { record, maySettle } = await visibleCall(asked, id);
      if (record.status !== 'unknown') {
        throw new CountersignError(
          'not_unknown',
          `Only an unknown call can be settled, and this one is "${record.status}".`,
        );
      }
      if (!maySettle)
        throw new CountersignError(
          'forbidden',
          'Only an operator, or someone who could have approved it, may settle this call.',
        );
      await runtime.settle(id, { by: principal, happened: given.happened as boolean, result: given.result });
      return runtime.audit.get(id);
    },
  },
];
