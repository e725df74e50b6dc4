import { Approval, Tool } from '@countersign/decorators';
import { ConflictException, Inject, Injectable, NotFoundException, Scope } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import type { UserRequest } from '../auth/demo-users.js';
import { Roles } from '../auth/roles.guard.js';
import { Ledger, type Order, type Refund } from './ledger.js';
import { OrderDto, RefundDto } from './orders.dto.js';

/** Scoped to the user's shop. In a tool call `request.user` is whoever asked, also when it resumes days later. */
@Injectable({ scope: Scope.REQUEST })
export class OrdersService {
  constructor(
    @Inject(REQUEST) private readonly request: UserRequest,
    private readonly ledger: Ledger,
  ) {}

  @Tool({ description: 'Look up an order, and how much of it has been refunded.', readOnly: true })
  @Roles(['viewer', 'support', 'manager'])
  lookUpOrder({ orderId }: OrderDto): Order {
    const order = this.ledger.order(this.request.user.tenant, orderId);
    if (!order) throw new NotFoundException(`There is no order ${orderId}.`);
    return order;
  }

  @Tool({ description: 'Refund an order. A refund over 100 waits for a manager.', bindingId: 'orders.refund' })
  @Approval<RefundDto>({
    when: ({ amount }) => amount > 100,
    approvers: ['manager'],
    editable: ['amount'],
    expiresIn: '2d',
    summary: ({ amount, orderId }) => `Refund ${amount} on order ${orderId}`,
  })
  @Roles(['support', 'manager'])
  issueRefund({ orderId, amount, reason }: RefundDto): Refund {
    const { total, refunded } = this.lookUpOrder({ orderId });
    const { tenant, id: issuedBy } = this.request.user;
    const refund = { orderId, amount, reason, issuedBy };
    if (!this.ledger.addRefund(tenant, refund)) {
      throw new ConflictException(`Order ${orderId} has only ${(total - refunded).toFixed(2)} left to refund.`);
    }
    return refund;
  }

  listRefunds(): Refund[] {
    return this.ledger.refunds(this.request.user.tenant);
  }
}
