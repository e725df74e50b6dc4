import type { Session, Usage } from '@countersign/core';
import type { StopReason } from '../log/log-event.js';
import type { ApprovalRequest } from './approval-request.js';
import type { CallResult } from './call-result.js';

export type RunStatus = 'done' | 'waiting' | 'running' | 'unknown' | 'stopped';

export interface RunResult {
  readonly sessionId: string;
  /** `running` means in another process. `unknown` means parked until a call is settled. */
  readonly status: RunStatus;
  /** Why the run stopped. */
  readonly reason?: StopReason;
  /** The model's latest reply in this run. */
  readonly text: string;
  /** The latest run's calls, and those of earlier runs that were open when it began. */
  readonly calls: readonly CallResult[];
  /** The requests that wait for a decision, here and in child sessions. */
  readonly approvals: readonly ApprovalRequest[];
  readonly session: Session;
  /** Of the latest run, with its resumes. */
  readonly usage: Usage;
}
