import type { DataSource } from 'typeorm';
import { User } from '../auth/user.entity.js';
import { Order } from '../orders/order.entity.js';

const USERS: Partial<User>[] = [
  { id: 'sam', tenant: 'north', roles: ['support'] },
  { id: 'maria', tenant: 'north', roles: ['manager'] },
  { id: 'val', tenant: 'north', roles: ['viewer'] },
  { id: 'sofia', tenant: 'south', roles: ['support'] },
  { id: 'marco', tenant: 'south', roles: ['manager'] },
];

// Both shops have an A-1001, so a query that lost its tenant would show.
const ORDERS: Partial<Order>[] = [
  { tenant: 'north', id: 'A-1001', item: 'Espresso machine', total: 250, address: '1 Fjord Road', ownerId: 'sam' },
  { tenant: 'north', id: 'A-1002', item: 'Milk jug', total: 18, address: '2 Pine Street', ownerId: 'sam' },
  { tenant: 'north', id: 'A-1003', item: 'Grinder', total: 120, address: '3 Frost Lane', ownerId: 'maria' },
  { tenant: 'south', id: 'A-1001', item: 'Road bicycle', total: 900, address: '4 Palm Avenue', ownerId: 'sofia' },
  { tenant: 'south', id: 'A-1002', item: 'Helmet', total: 65, address: '5 Beach Walk', ownerId: 'sofia' },
];

export async function addDemoData(database: DataSource): Promise<void> {
  if (await database.manager.exists(User)) return;
  const orders = ORDERS.map((order, index) => ({ ...order, cardToken: `card_secret_${index}` }));
  await database.transaction(async (manager) => {
    await manager.insert(User, USERS);
    await manager.insert(Order, orders);
  });
}
