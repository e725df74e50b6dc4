import { Body, Controller, Get, Post } from '@nestjs/common';
import { Roles } from '../auth/roles.guard.js';
import type { Refund } from './ledger.js';
import { RefundDto } from './orders.dto.js';
import { OrdersService } from './orders.service.js';

@Controller('refunds')
export class RefundsController {
  constructor(private readonly orders: OrdersService) {}

  @Get()
  @Roles(['viewer', 'support', 'manager'])
  list(): Refund[] {
    return this.orders.listRefunds();
  }

  // Calling the method directly bypasses its approval, so this route is for managers alone.
  @Post()
  @Roles(['manager'])
  create(@Body() refund: RefundDto): Refund {
    return this.orders.issueRefund(refund);
  }
}
