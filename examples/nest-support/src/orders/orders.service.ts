import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { ClsService } from 'nestjs-cls';
import { Repository } from 'typeorm';
import type { TenantStore } from '../auth/tenant-store.js';
import type { User } from '../auth/user.entity.js';
import { Order } from './order.entity.js';
import type { CreateOrderDto, ListOrdersDto, UpdateOrderDto } from './orders.dto.js';

@Injectable()
export class OrdersService {
  constructor(
    @InjectRepository(Order) private readonly orders: Repository<Order>,
    private readonly cls: ClsService<TenantStore>,
  ) {}

  findAll({ limit }: ListOrdersDto): Promise<Order[]> {
    return this.orders.find({ where: { tenant: this.cls.get('tenant') }, order: { id: 'ASC' }, take: limit });
  }

  async findOne(id: string): Promise<Order> {
    const order = await this.orders.findOneBy({ tenant: this.cls.get('tenant'), id });
    if (!order) throw new NotFoundException(`There is no order ${id}.`);
    return order;
  }

  async create(dto: CreateOrderDto, owner: User): Promise<Order> {
    const key = { tenant: this.cls.get('tenant'), id: dto.id };
    if (await this.orders.exists({ where: key, withDeleted: true })) {
      throw new ConflictException(`The number ${dto.id} is taken.`);
    }
    await this.orders.insert({ ...dto, ...key, ownerId: owner.id });
    return this.findOne(dto.id);
  }

  async update(id: string, dto: UpdateOrderDto): Promise<Order> {
    return this.orders.save(this.orders.merge(await this.findOne(id), dto));
  }

  async remove(id: string): Promise<Order> {
    return this.orders.softRemove(await this.findOne(id));
  }
}
