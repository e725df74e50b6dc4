import { ASK, PASS, type Gate } from './gate.js';

/** Asks for approval where the tool's own policy does. */
export const approvalGate: Gate = async (_, { call, tool, valid, ctx }) => {
  if (call.request || tool.spec.approval.kind === 'never') return PASS;
  let asks = false;
  // Every predicate is asked, so that a broken one blocks the call whatever the others say.
  for (const { kind, value: id } of tool.layers) {
    const answer = kind === 'dynamic' ? await tool.functions.get(id!)!(valid.input, ctx) : kind === 'always';
    if (typeof answer !== 'boolean') {
      throw new TypeError(
        `The approval predicate "${id}" gave a value of type ${typeof answer}. Return true or false.`,
      );
    }
    asks ||= answer;
  }
  return asks ? ASK : PASS;
};
