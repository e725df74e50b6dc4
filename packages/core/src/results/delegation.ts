const DELEGATION: unique symbol = Symbol.for('countersign.delegation');

/**
 * Return one from a handler to hand its call to a named agent, in a child session with the same principal, sandbox and
 * cancellation, and what is left of the step budget. The agent's answer becomes the call's result. It is a value and
 * not a promise, because the child may wait days for an approval.
 */
export class Delegation {
  constructor(
    readonly agent: string,
    readonly task: string,
  ) {
    if (typeof agent !== 'string' || typeof task !== 'string' || task === '') {
      throw new TypeError("A Delegation takes an agent's name and the text of its task.");
    }
    Object.defineProperty(this, DELEGATION, { value: true });
  }
}

export function isDelegation(value: unknown): value is Delegation {
  return (value as { [DELEGATION]?: true } | null | undefined)?.[DELEGATION] === true;
}
