import type { JsonObject, JsonValue, Session } from '@countersign/core';

export const STATUSES = ['pending', 'in_progress', 'done', 'failed', 'skipped'] as const;

export interface PlanStep<Step = JsonValue> {
  /** Text, or what the app's step schema gave, as JSON. */
  readonly step: Step;
  readonly status: (typeof STATUSES)[number];
}

export interface Plan<Step = JsonValue> {
  /** Counts from 1. */
  readonly revision: number;
  readonly steps: readonly PlanStep<Step>[];
}

// A key for each revision, because a call logs every key that it changes, whole.
const keyOf = (revision: number): string => `countersign.plan.${revision}`;

/** The session's latest plan, or the given revision of it. Undefined when there is none. */
export function readPlan<Step = JsonValue>(session: Session, revision?: number): Plan<Step> | undefined {
  return planIn(session.state, revision) as Plan<Step> | undefined;
}

export function planIn(state: JsonObject, revision = latestRevision(state)): Plan | undefined {
  const steps = state[keyOf(revision)] as unknown as PlanStep[] | undefined;
  return steps && { revision, steps };
}

export function latestRevision(state: JsonObject): number {
  let revision = 0;
  while (Object.hasOwn(state, keyOf(revision + 1))) revision++;
  return revision;
}

export function addRevision(state: JsonObject, steps: JsonValue): number {
  const revision = latestRevision(state) + 1;
  state[keyOf(revision)] = steps;
  return revision;
}
