import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import Database from 'libsql';
import { settings } from '../settings.js';

export interface Order {
  readonly orderId: string;
  readonly item: string;
  readonly total: number;
  readonly refunded: number;
}

export interface Refund {
  readonly orderId: string;
  readonly amount: number;
  readonly reason: string;
  readonly issuedBy: string;
}

// Both shops have an A-1001, so a query that forgot its tenant would show.
const SCHEMA = `
  pragma journal_mode = wal;
  pragma busy_timeout = 5000;
  create table if not exists orders (
    tenant text not null, id text not null, item text not null, cents integer not null, primary key (tenant, id)
  );
  create table if not exists refunds (
    id integer primary key, tenant text not null, order_id text not null, cents integer not null,
    reason text not null, issued_by text not null
  );
  create view if not exists balances as
    select *, (select coalesce(sum(r.cents), 0) from refunds r where r.tenant = o.tenant and r.order_id = o.id) as refunded
    from orders o;
  insert or ignore into orders values
    ('north', 'A-1001', 'Espresso machine', 25000), ('north', 'A-1002', 'Milk jug', 1800),
    ('south', 'A-1001', 'Road bicycle', 90000), ('south', 'A-1002', 'Helmet', 6500);
`;

@Injectable()
export class Ledger implements OnApplicationShutdown {
  private readonly db: Database.Database;

  constructor() {
    mkdirSync(dirname(settings.ledgerFile), { recursive: true });
    this.db = new Database(settings.ledgerFile);
    this.db.exec(SCHEMA);
  }

  order(tenant: string, orderId: string): Order | undefined {
    const query = `select id as orderId, item, cents / 100.0 as total, refunded / 100.0 as refunded
      from balances where tenant = ? and id = ?`;
    return this.db.prepare(query).all(tenant, orderId)[0] as Order | undefined;
  }

  refunds(tenant: string): Refund[] {
    const query = `select order_id as orderId, cents / 100.0 as amount, reason, issued_by as issuedBy
      from refunds where tenant = ? order by id`;
    return this.db.prepare(query).all(tenant) as Refund[];
  }

  /** False when the order has less than that left. One statement, so that two refunds cannot both take the rest. */
  addRefund(tenant: string, { orderId, amount, reason, issuedBy }: Refund): boolean {
    const query = `insert into refunds (tenant, order_id, cents, reason, issued_by)
      select tenant, id, :cents, :reason, :issuedBy from balances
      where tenant = :tenant and id = :orderId and refunded + :cents <= cents`;
    return (
      this.db.prepare(query).run({ tenant, orderId, cents: Math.round(amount * 100), reason, issuedBy }).changes === 1
    );
  }

  onApplicationShutdown(): void {
    this.db.close();
  }
}
