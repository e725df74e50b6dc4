import { parkedOn, type SessionState } from './session.js';

/** A user's session, and then the child sessions that work for it. */
export type SessionTree = readonly SessionState[];

/** Whether an approved call's outcome is unknown. Until it is settled, only read-only tools run. */
export function isParked(tree: SessionTree): boolean {
  return tree.some((state) => parkedOn(state) !== undefined);
}
