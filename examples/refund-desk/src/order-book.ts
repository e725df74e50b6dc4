import { ToolError } from '@countersign/core';

export interface Order {
  readonly orderId: string;
  readonly item: string;
  readonly total: number;
}

export interface Refund {
  readonly orderId: string;
  readonly amount: number;
}

const ORDERS: readonly Order[] = [
  { orderId: 'A-1001', item: 'Espresso machine', total: 250 },
  { orderId: 'A-1002', item: 'Milk jug', total: 18.5 },
];

const cents = (amount: number): number => Math.round(amount * 100);

/** Stands for the shop's own system. */
export class OrderBook {
  readonly refunds: Refund[] = [];

  find(orderId: string): Order & { refundable: number } {
    const order = ORDERS.find((candidate) => candidate.orderId === orderId);
    if (!order) throw new ToolError(`There is no order ${orderId}.`);
    const refunded = this.refunds
      .filter((refund) => refund.orderId === orderId)
      .reduce((sum, refund) => sum + cents(refund.amount), 0);
    return { ...order, refundable: (cents(order.total) - refunded) / 100 };
  }

  refund(orderId: string, amount: number): void {
    const { refundable } = this.find(orderId);
    if (amount > refundable) throw new ToolError(`Only ${refundable} of order ${orderId} can be refunded.`);
    this.refunds.push({ orderId, amount });
  }
}
