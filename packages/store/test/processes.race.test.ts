import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import type { Message } from '@countersign/core';
import type { ApprovalRequest } from '@countersign/loop';
import { expectPaired } from '../../loop/test/desk.js';
import { Site, type Child } from './processes/site.js';
import { describePostgres, startPostgres, type TestPostgres } from './support/postgres.js';

const TEST_LIMIT_MS = 240_000;
/** The deadline of a call that is cut short, which the next worker has to wait out. Others have time to spare. */
const CUT_SHORT_MS = 5000;

const SMALL = { order: 'small', amount: 40 };
const LARGE = { order: 'large', amount: 180 };

/** Each append of the run in worker.js, and how the run ends if a death next to it cuts a call short. */
const APPENDS = [
  { types: ['session.opened', 'run.started'] },
  // The message is enqueued, so the worker takes the lease in an append of its own.
  { types: ['session.opened'] },
  { types: ['model.replied'] },
  { types: ['call.started'], after: { ledger: [LARGE], calls: ['unknown', 'ok'] } },
  { types: ['call.finished'], before: { ledger: [SMALL, LARGE], calls: ['unknown', 'ok'] } },
  { types: ['model.replied'] },
  { types: ['approval.requested'] },
  { types: ['approval.decided'] },
  { types: ['call.started'], after: { ledger: [SMALL], calls: ['ok', 'unknown'] } },
  { types: ['call.finished'], before: { ledger: [SMALL, LARGE], calls: ['ok', 'unknown'] } },
  { types: ['model.replied'] },
];
const UNHARMED = { ledger: [SMALL, LARGE], calls: ['ok', 'ok'] };

/** The last worker reports it. Jest refuses the import of a driver while concurrent tests come and go. */
interface Ending {
  status: string;
  text: string;
  calls: string[];
  decision: ApprovalRequest['decision'];
  /** How many appends a resume still made once the worker had nothing left to do. */
  undone: number;
}

interface Decision {
  order: string;
  approvalId: string;
  /** Absent from a rejection. */
  amount?: number;
  by: string;
}

function testProcesses(createDatabase: () => Promise<string | undefined>): void {
  const sites = new Set<Site>();
  // A test that times out never reaches its own clean-up.
  afterAll(() => Promise.all([...sites].map((site) => site.close())));

  async function onSite(test: (site: Site) => Promise<void>): Promise<void> {
    const site = new Site(await createDatabase());
    sites.add(site);
    try {
      await test(site);
      expect(site.read('errors')).toEqual([]);
    } finally {
      sites.delete(site);
      await site.close();
    }
  }

  it(
    'makes no append in a run but those at which a worker is killed below',
    () =>
      onSite(async (site) => {
        expect(await site.start('worker', { isFirst: true }).ended).toBe('exited');
        expect(site.read('appends')).toEqual(APPENDS.map(({ types }) => types));
        expect(site.read('ledger')).toEqual(UNHARMED.ledger);
      }),
    TEST_LIMIT_MS,
  );

  describe('a worker that is killed', () => {
    const deaths = APPENDS.flatMap((append, i) =>
      (['before', 'after'] as const).map((when) => ({
        when,
        append: i + 1,
        types: append.types,
        expected: append[when] ?? UNHARMED,
      })),
    );
    // Most of each test is the wait for the dead worker's lease.
    it.concurrent.each(deaths)(
      '$when append $append, $types, leaves a run that another ends with no effect repeated',
      ({ when, append, types, expected }) =>
        onSite(async (site) => {
          const timeoutMs = expected === UNHARMED ? undefined : CUT_SHORT_MS;
          const doomed = site.start('worker', { isFirst: true, kill: { when, append }, timeoutMs });
          expect([await doomed.ended, site.read('death')]).toEqual(['killed', [types]]);
          // Only a message that was never stored has to be sent again.
          expect(await site.start('worker', { isFirst: append === 1 && when === 'before' }).ended).toBe('exited');

          const [{ status, text, calls, decision, undone }] = site.read<Ending>('ending');
          expect({ ledger: site.read('ledger'), calls }).toEqual(expected);
          expect(undone).toBe(0);
          expect([status, text]).toEqual(expected.calls[1] === 'unknown' ? ['unknown', ''] : ['done', 'Done.']);

          const diedUnanswered = when === 'after' && types[0] === 'approval.decided';
          expect(decision?.edit).toEqual({ amount: LARGE.amount });
          expect(site.read('decisions')).toEqual(diedUnanswered ? [] : [{ by: decision!.by!.id }]);
          for (const messages of site.read<Message[]>('requests')) expectPaired(messages);
        }),
      TEST_LIMIT_MS,
    );
  });

  it(
    'follows one decision, once, when eight processes race to decide and resume 1,000 approvals',
    () =>
      onSite(async (site) => {
        const [racers, requests] = [8, 1000];
        const children = Array.from({ length: racers }, (_, rank) => site.start('racer', { rank, racers, requests }));
        const ended = Promise.all(children.map((child) => child.ended));
        await Promise.race([ended, exchange(children).then(() => exchange(children))]);
        expect(await ended).toEqual(Array(racers).fill('exited'));

        const byOrder = (a: { order: string }, b: { order: string }): number => a.order.localeCompare(b.order);
        const decisions = site.read<Decision>('decisions').sort(byOrder);
        expect([decisions.length, new Set(decisions.map(({ order }) => order)).size]).toEqual([requests, requests]);
        expect(new Set(decisions.map(({ by }) => by)).size).toBeGreaterThan(1);
        expect(site.read<Decision>('ledger').sort(byOrder)).toEqual(
          decisions.filter(({ amount }) => amount).map(({ order, amount }) => ({ order, amount })),
        );

        expect(await site.open().store.listDue(Number.MAX_SAFE_INTEGER, 10)).toEqual([]);
        const { items } = await site.open().runtime.approvals.list({ limit: requests });
        expect(
          Object.fromEntries(
            items.map(({ id, status, callStatus, decision }) => [id, [status, callStatus, decision?.by?.id]]),
          ),
        ).toEqual(
          Object.fromEntries(
            decisions.map(({ approvalId, amount, by }) => [
              approvalId,
              amount ? ['approved', 'ok', by] : ['rejected', 'denied', by],
            ]),
          ),
        );
      }),
    TEST_LIMIT_MS,
  );
}

/** Waits for a list from each child, then sends them all the whole, so that they go on together. */
async function exchange(children: readonly Child[]): Promise<void> {
  const shares = await Promise.all(children.map(({ process }) => once(process, 'message')));
  for (const { process } of children) process.send(shares.flatMap(([share]) => share));
}

describe('processes on one SQLite file', () => testProcesses(async () => undefined));

describePostgres('processes on one PostgreSQL database', () => {
  let postgres: TestPostgres;
  beforeAll(async () => void (postgres = await startPostgres()), TEST_LIMIT_MS);
  afterAll(() => postgres?.stop());
  // Nested, so that its processes end before the server does.
  describe('with a database for each test', () => testProcesses(() => postgres.createDatabase()));
});
