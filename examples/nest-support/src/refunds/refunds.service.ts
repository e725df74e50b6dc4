import { ConflictException, Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { ClsService } from 'nestjs-cls';
import { Repository } from 'typeorm';
import type { TenantStore } from '../auth/tenant-store.js';
import type { User } from '../auth/user.entity.js';
import { OrdersService } from '../orders/orders.service.js';
import { Refund } from './refund.entity.js';
import type { CreateRefundDto } from './refunds.dto.js';

@Injectable()
export class RefundsService {
  constructor(
    @InjectRepository(Refund) private readonly refunds: Repository<Refund>,
    private readonly orders: OrdersService,
    private readonly cls: ClsService<TenantStore>,
  ) {}

  findAll(): Promise<Refund[]> {
    return this.refunds.findBy({ tenant: this.cls.get('tenant') });
  }

  async create(orderId: string, dto: CreateRefundDto, issuer: User): Promise<Refund> {
    const { total } = await this.orders.findOne(orderId);
    if (dto.amount > total) throw new ConflictException(`Order ${orderId} cost only ${total.toFixed(2)}.`);
    const key = { tenant: this.cls.get('tenant'), orderId };
    if (await this.refunds.existsBy(key)) throw new ConflictException(`Order ${orderId} has already been refunded.`);
    await this.refunds.insert({ ...dto, ...key, issuedBy: issuer.id });
    return this.refunds.findOneOrFail({ where: key, relations: { order: true } });
  }
}
