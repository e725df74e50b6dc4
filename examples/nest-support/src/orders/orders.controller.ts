import { Approval, Tool } from '@countersign/decorators';
import { Body, Controller, Delete, Get, Param, Patch, Post, Query, UseGuards } from '@nestjs/common';
import { ApiBearerAuth, ApiOperation } from '@nestjs/swagger';
import { CurrentUser } from '../auth/current-user.decorator.js';
import { JwtAuthGuard } from '../auth/jwt-auth.guard.js';
import { Roles, RolesGuard } from '../auth/roles.guard.js';
import { User } from '../auth/user.entity.js';
import { OrderOwnerGuard } from './order-owner.guard.js';
import type { Order } from './order.entity.js';
import { CreateOrderDto, ListOrdersDto, UpdateOrderDto } from './orders.dto.js';
import { OrdersService } from './orders.service.js';

@Controller('orders')
@ApiBearerAuth()
@UseGuards(JwtAuthGuard, RolesGuard)
export class OrdersController {
  constructor(private readonly orders: OrdersService) {}

  @Tool({ name: 'list_orders', readOnly: true })
  @Get()
  @ApiOperation({ summary: "List the shop's orders." })
  findAll(@Query() query: ListOrdersDto): Promise<Order[]> {
    return this.orders.findAll(query);
  }

  @Tool({ name: 'look_up_order', readOnly: true })
  @Get(':id')
  @ApiOperation({ summary: 'Look up an order by its number, such as A-1001.' })
  findOne(@Param('id') id: string): Promise<Order> {
    return this.orders.findOne(id);
  }

  // No @Tool, so no model is offered it.
  @Post()
  @ApiOperation({ summary: 'Enter an order.' })
  @Roles(['support', 'manager'])
  create(@Body() dto: CreateOrderDto, @CurrentUser() user: User): Promise<Order> {
    return this.orders.create(dto, user);
  }

  @Tool({ name: 'change_order' })
  @Patch(':id')
  @ApiOperation({ summary: 'Change where an order is delivered.' })
  @Roles(['support', 'manager'])
  @UseGuards(OrderOwnerGuard)
  update(@Param('id') id: string, @Body() dto: UpdateOrderDto): Promise<Order> {
    return this.orders.update(id, dto);
  }

  @Tool({ name: 'cancel_order' })
  @Approval<{ id: string }>({ approvers: ['manager'], summary: ({ id }) => `Cancel order ${id}` })
  @Delete(':id')
  @ApiOperation({ summary: 'Cancel an order.' })
  @Roles(['support', 'manager'])
  @UseGuards(OrderOwnerGuard)
  remove(@Param('id') id: string): Promise<Order> {
    return this.orders.remove(id);
  }
}
