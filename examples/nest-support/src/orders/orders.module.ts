import { Module } from '@nestjs/common';
import { Ledger } from './ledger.js';
import { OrdersService } from './orders.service.js';
import { RefundsController } from './refunds.controller.js';

@Module({ controllers: [RefundsController], providers: [Ledger, OrdersService] })
export class OrdersModule {}
