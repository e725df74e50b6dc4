import { expect } from '@jest/globals';
import { defineTool } from '@countersign/core';
import { createRuntime, memoryStore } from '@countersign/loop';

export const clerk = { id: 'clerk', roles: ['clerk'], tenant: 'north' };
export const manager = { id: 'manager', roles: ['manager'], tenant: 'north' };
export const overHundred = { when: (input) => input.amount > 100, approvers: ['manager'], editable: ['amount'] };

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const never = () => new Promise(() => {});

export const holds = (events, type) => events.some((event) => event.type === type);

export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

export async function until(isTrue) {
  for (let tries = 0; !(await isTrue()); tries++) {
    if (tries > 2000) throw new Error(`Still false: ${isTrue}`);
    await sleep(10);
  }
}

/** What `work` gives once `ms` have passed on a manual clock. */
export async function after(clock, ms, work) {
  const [result] = await Promise.all([work, clock.advance(ms)]);
  return result;
}

export const refundOf = (amount, order = 'A-1') => ({ name: 'refund', arguments: { order, amount } });

/** A store that a runtime cannot close, with some methods replaced. */
export function through(store, overrides = {}) {
  const methods = ['read', 'append', 'listCalls', 'listDue', 'prune'].map((name) => [name, store[name].bind(store)]);
  return { ...Object.fromEntries(methods), ...overrides };
}

/** To a process that dies, the store never answers the append that holds an event of this type. */
export function diesAt(store, type) {
  const death = gate();
  const append = (id, version, events, index) =>
    holds(events, type) ? new Promise(() => death.open()) : store.append(id, version, events, index);
  return { store: through(store, { append }), died: death.opened };
}

/** Real time, but a runtime that a test leaves for dead does not keep the process alive. */
const clock = {
  now: () => Date.now(),
  setTimer(ms, fire) {
    const timer = setTimeout(fire, ms).unref();
    return () => clearTimeout(timer);
  },
};

/** A ledger and a store that outlive each runtime that `deploy` starts. */
export function desk(store = memoryStore()) {
  const ledger = [];
  const errors = [];
  const pay = (input) => (ledger.push(input.amount), { paid: input.amount });
  const deploy = (tool = {}, { tools = [], ...options } = {}) =>
    createRuntime({
      tools: [
        defineTool({
          name: 'refund',
          inputSchema: { order: String, amount: Number },
          approval: overHundred,
          handler: pay,
          ...tool,
        }),
        ...tools,
      ],
      store: through(store),
      clock,
      onError: (error) => errors.push(error),
      ...options,
    });
  return { ledger, errors, store, pay, deploy };
}

/** Each call is directly followed by its one result, in call order, and no result stands anywhere else. */
export function expectPaired(messages) {
  const calls = (message) =>
    (message.parts ?? []).filter((part) => part.type === 'tool_call').map((part) => part.callId);
  const expected = messages
    .filter(({ role }) => role !== 'tool')
    .flatMap((message) => [message.role, ...calls(message)]);
  expect(messages.map((message) => (message.role === 'tool' ? message.callId : message.role))).toEqual(expected);
}

export const resultsIn = (request) =>
  request.messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
