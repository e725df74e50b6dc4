export type { ApprovalRequest } from './approvals/approval-request.js';
export type { ApprovalDetails, ApprovalFilters, ListedApproval } from './approvals/approvals.js';
export type { AuditFilters, AuditRecord } from './audit/audit.js';
export type { Page } from './audit/find-calls.js';
export type { HistoryEntry } from './audit/history.js';
export type { CallResult } from './call/call-result.js';
export type { RuntimeEvent } from './events.js';
export type { Caller } from './principal.js';
export type { RunResult } from './run/run-result.js';
export type { RunStream } from './run/run-stream.js';
export type { CallOptions, RunOptions } from './run/start.js';
export { createRuntime, ToolRuntime, type ResumeOptions } from './runtime.js';
export type { AgentOptions, RuntimeOptions } from './setup/options.js';
export { memoryStore, type MemoryStoreOptions } from './store/memory-store.js';
export type {
  ApprovalStatus,
  CallEntry,
  CallPosition,
  CallQuery,
  CallStatus,
  SessionIndex,
  Store,
  StoredEvent,
} from './store/store.js';
