import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { User } from '../auth/user.entity.js';
import { OrdersService } from './orders.service.js';

/** Only an order's owner, or a manager, may change it. */
@Injectable()
export class OrderOwnerGuard implements CanActivate {
  constructor(private readonly orders: OrdersService) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const { params, user } = context.switchToHttp().getRequest<{ params: { id: string }; user: User }>();
    const order = await this.orders.findOne(params.id);
    return order.ownerId === user.id || user.hasRole('manager');
  }
}
