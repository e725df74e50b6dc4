import { denied } from '../log/outcomes.js';
import { isParked } from '../state/tree.js';
import { PASS, refuse, type Gate } from './gate.js';

/** Refuses new effects while an approved call's outcome is unknown. */
export const parkingGate: Gate = ({ limits }, { call, tool, tree }) => {
  // Approved calls are kept waiting, not denied: their claim is held until the settlement.
  if (call.request || tool.spec.readOnly || !isParked(tree)) return PASS;
  const why = 'the outcome of an earlier approved call is unknown, and nothing may be changed until it is settled.';
  return refuse(denied(limits, 'forbidden', why));
};
