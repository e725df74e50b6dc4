import { Approval, Param, Tool } from '@countersign/decorators';
import { IsNumber, IsPositive, Length, Matches } from 'class-validator';
import { OrderBook, type Order } from './order-book.js';

export class OrderDto {
  @Param('The order, such as A-1001.') @Matches(/^[A-Z]-\d{4}$/) orderId!: string;
}

export class RefundDto extends OrderDto {
  @Param('How much to refund.') @IsNumber({ maxDecimalPlaces: 2 }) @IsPositive() amount!: number;
  @Param('Why the customer is owed it.') @Length(1, 200) reason!: string;
}

export class OrderTools {
  constructor(private readonly orders: OrderBook) {}

  @Tool({ description: 'Look up an order, and how much of it can be refunded.', readOnly: true })
  lookUpOrder(input: OrderDto): Order {
    return this.orders.find(input.orderId);
  }

  @Tool({ description: 'Refund an order. A refund over 100 waits for a manager.', bindingId: 'orders.refund' })
  @Approval<RefundDto>({
    when: (input) => input.amount > 100,
    approvers: ['manager'],
    editable: ['amount'],
    expiresIn: '2d',
    summary: (input) => `Refund ${input.amount} on ${input.orderId}: ${input.reason}`,
  })
  issueRefund(input: RefundDto): { orderId: string; refunded: number } {
    this.orders.refund(input.orderId, input.amount);
    return { orderId: input.orderId, refunded: input.amount };
  }
}
