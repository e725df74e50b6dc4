export type { ApprovalDetails, ApprovalFilters, ListedApproval } from './approvals/approvals.js';
export type { AuditFilters } from './audit/audit.js';
export type { Page } from './journal/find-calls.js';
export type { Caller } from './log/principal.js';
export { memoryStore, type MemoryStoreOptions } from './ports/memory-store.js';
export type {
  ApprovalStatus,
  CallEntry,
  CallPosition,
  CallQuery,
  CallStatus,
  SessionIndex,
  Store,
  StoredEvent,
} from './ports/store.js';
export type { RunResult } from './run/run-result.js';
export type { RunStream } from './run/run-stream.js';
export type { CallOptions, RunOptions } from './run/start.js';
export { createRuntime, ToolRuntime, type ResumeOptions } from './runtime.js';
export type { AgentOptions, RuntimeOptions } from './setup/options.js';
export type { ApprovalRequest } from './views/approval-request.js';
export type { AuditRecord } from './views/audit-record.js';
export type { CallResult } from './views/call-result.js';
export type { HistoryEntry } from './views/history.js';
export type { RuntimeEvent } from './views/public-events.js';
