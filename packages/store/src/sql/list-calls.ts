// No index is in order across several values of its first columns. So each audience and status gets a scan of its own,
// which stops at the limit, and the scans are merged: the work depends on the page and not on the table.
import type { ApprovalStatus, CallPosition, CallQuery } from '@countersign/loop';
import { sql, type Expression, type Kysely, type SelectQueryBuilder, type SqlBool } from 'kysely';
import { chunksOf, keyOf, type Tables } from './tables.js';

type Condition = Expression<SqlBool>;
type Scan = SelectQueryBuilder<Tables, never, { created_at: number; call_id: string }>;

const EVERY_APPROVAL = Object.keys({
  pending: true,
  approved: true,
  rejected: true,
  withdrawn: true,
  expired: true,
} satisfies Record<ApprovalStatus, true>);
// SQLite allows 500 terms in a union.
const AUDIENCES_PER_STATEMENT = 40;

const is = (column: string, value: string | null): Condition =>
  value === null ? sql`${sql.ref(column)} is null` : sql`${sql.ref(column)} = ${value}`;
const distinct = <Item>(items: readonly Item[]): Item[] => [...new Set(items)];

export async function listCalls(db: Kysely<Tables>, query: CallQuery): Promise<CallPosition[]> {
  if ([query.audiences, query.approvals, query.statuses].some((list) => list?.length === 0)) return [];
  const statements = query.audiences
    ? chunksOf(distinct(query.audiences), AUDIENCES_PER_STATEMENT).map((some) => audienceScans(db, query, some))
    : [callScans(db, query)];
  const found = new Map<string, CallPosition>();
  for (const scans of statements) {
    for (const row of await merge(db, query, scans).execute()) {
      found.set(row.call_id, { createdAt: Number(row.created_at), callId: row.call_id });
    }
  }
  if (statements.length === 1) return [...found.values()];
  const direction = query.order === 'oldest' ? 1 : -1;
  return [...found.values()].sort((a, b) => direction * compare(a, b)).slice(0, query.limit);
}

function audienceScans(db: Kysely<Tables>, query: CallQuery, audiences: readonly string[]): Scan[] {
  const approvals = distinct(query.approvals ?? [...EVERY_APPROVAL, null]);
  const filters = [...textFilters(query), ...statusFilter(query)];
  const call = db
    .selectFrom('calls')
    .select('call_id')
    .where(sql<SqlBool>`calls.call_id = audiences.call_id`);
  const onCall = filters.length > 0 ? [sql<SqlBool>`exists ${call.where(({ and }) => and(filters))}`] : [];
  return audiences.flatMap((audience) =>
    approvals.map((approval) =>
      scan(db, 'audiences', query, [is('audience', audience), is('approval', approval), ...onCall]),
    ),
  );
}

function callScans(db: Kysely<Tables>, query: CallQuery): Scan[] {
  const branches = query.approvals
    ? distinct(query.approvals).map((approval) => [is('approval', approval), ...statusFilter(query)])
    : (query.statuses && distinct(query.statuses).map((status) => [is('status', status)])) || [[]];
  return branches.map((branch) => scan(db, 'calls', query, [...branch, ...textFilters(query)]));
}

function textFilters({ tenant, tool }: CallQuery): Condition[] {
  return Object.entries({ tenant, tool }).flatMap(([column, text]) =>
    text === undefined ? [] : [is(column, keyOf(text))],
  );
}

function statusFilter({ statuses }: CallQuery): Condition[] {
  return statuses ? [sql`status in (${sql.join(statuses)})`] : [];
}

function scan(db: Kysely<Tables>, table: 'calls' | 'audiences', query: CallQuery, filters: Condition[]): Scan {
  const { from, to, after, order } = query;
  const conditions = [...filters];
  // First, because SQLite seeks by the first of two bounds on one side, and the cursor is the tighter.
  if (after) {
    const past = sql.raw(order === 'oldest' ? '>' : '<');
    conditions.push(sql`(created_at, call_id) ${past} (${after.createdAt}, ${after.callId})`);
  }
  if (from !== undefined) conditions.push(sql`created_at >= ${from}`);
  if (to !== undefined) conditions.push(sql`created_at < ${to}`);
  const all = db.selectFrom(table).select(['created_at', 'call_id']) as Scan;
  return firstPage(
    conditions.reduce((rows, condition) => rows.where(condition), all),
    query,
  );
}

function merge(db: Kysely<Tables>, query: CallQuery, scans: Scan[]): Scan {
  if (scans.length === 1) return scans[0]!;
  const terms = scans.map((one) => db.selectFrom(one.as('scan')).selectAll() as unknown as Scan);
  return firstPage(
    terms.reduce((all, term) => all.union(term)),
    query,
  );
}

function firstPage(rows: Scan, { order, limit }: CallQuery): Scan {
  const direction = order === 'oldest' ? 'asc' : 'desc';
  return rows.orderBy('created_at', direction).orderBy('call_id', direction).limit(limit);
}

function compare(a: CallPosition, b: CallPosition): number {
  return a.createdAt - b.createdAt || Buffer.compare(Buffer.from(a.callId), Buffer.from(b.callId));
}
