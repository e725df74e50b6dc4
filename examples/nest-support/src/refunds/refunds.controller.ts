import { Approval, Tool } from '@countersign/decorators';
import { Body, Controller, Get, Param, Post, UseGuards } from '@nestjs/common';
import { ApiBearerAuth, ApiOperation, ApiParam } from '@nestjs/swagger';
import { CurrentUser } from '../auth/current-user.decorator.js';
import { JwtAuthGuard } from '../auth/jwt-auth.guard.js';
import { Roles, RolesGuard } from '../auth/roles.guard.js';
import { User } from '../auth/user.entity.js';
import { OrderOwnerGuard } from '../orders/order-owner.guard.js';
import type { Refund } from './refund.entity.js';
import { CreateRefundDto } from './refunds.dto.js';
import { RefundsService } from './refunds.service.js';

@Controller()
@ApiBearerAuth()
@UseGuards(JwtAuthGuard, RolesGuard)
export class RefundsController {
  constructor(private readonly refunds: RefundsService) {}

  @Tool({ name: 'list_refunds', readOnly: true })
  @Get('refunds')
  @ApiOperation({ summary: "List the shop's refunds." })
  findAll(): Promise<Refund[]> {
    return this.refunds.findAll();
  }

  // The policy holds back what a model asks for. A person who posts to this route is not asked for approval.
  @Tool({ name: 'issue_refund' })
  @Approval<CreateRefundDto & { id: string }>({
    when: ({ amount }) => amount > 100,
    approvers: ['manager'],
    editable: ['amount'],
    expiresIn: '2d',
    summary: ({ amount, id }) => `Refund ${amount} on order ${id}`,
  })
  @Post('orders/:id/refund')
  @ApiOperation({ summary: 'Refund an order, in full or in part. An order can be refunded once.' })
  @ApiParam({ name: 'id', description: 'The order, such as A-1001.' })
  @Roles(['support', 'manager'])
  @UseGuards(OrderOwnerGuard)
  create(@Param('id') id: string, @Body() dto: CreateRefundDto, @CurrentUser() user: User): Promise<Refund> {
    return this.refunds.create(id, dto, user);
  }
}
