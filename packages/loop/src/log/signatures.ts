import { createHmac, timingSafeEqual } from 'node:crypto';
import { canonicalJson } from '@countersign/core/internal';
import type { ApprovalDecided, ApprovalRequested, Logged } from './log-event.js';

/** With no secret, nothing is signed and everything verifies. */
export interface Signer {
  /** `request` ties a decision to the very request that the decider saw. */
  sign<Event extends ApprovalRequested | ApprovalDecided>(event: Event, at: number, request?: ApprovalRequested): Event;
  /** Whether the call's request, and its decision if it has one, are as this application wrote them. */
  verifies(approval: {
    readonly request?: Logged<ApprovalRequested>;
    readonly decision?: Logged<ApprovalDecided>;
  }): boolean;
}

export function createSigner(secret: string | readonly string[] | undefined): Signer {
  if (secret === undefined) return { sign: (event) => event, verifies: () => true };
  const keys = [secret].flat();

  // The event holds the call's id, which holds the session's: a signed row is worth nothing anywhere else.
  const mac = (key: string, event: object, at: number, request: ApprovalRequested | undefined): string =>
    createHmac('sha256', key)
      .update(canonicalJson([{ ...event, at, v: undefined, signature: undefined }, request?.signature ?? null]))
      .digest('base64url');

  function isSigned(event: Logged<ApprovalRequested | ApprovalDecided>, request?: ApprovalRequested): boolean {
    const given = Buffer.from(String(event.signature));
    return keys.some((key) => {
      const expected = Buffer.from(mac(key, event, event.at, request));
      return given.length === expected.length && timingSafeEqual(given, expected);
    });
  }

  return {
    sign: (event, at, request) => ({ ...event, signature: mac(keys[0]!, event, at, request) }),
    verifies: ({ request, decision }) => !!request && isSigned(request) && (!decision || isSigned(decision, request)),
  };
}
