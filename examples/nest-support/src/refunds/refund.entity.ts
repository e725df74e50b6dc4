import { Column, Entity, JoinColumn, ManyToOne, PrimaryColumn } from 'typeorm';
import { Order } from '../orders/order.entity.js';

/** It has its order's key, so the database refuses a second refund of one order. */
@Entity('refunds')
export class Refund {
  @PrimaryColumn() tenant!: string;
  @PrimaryColumn() orderId!: string;
  @Column('decimal') amount!: number;
  @Column() reason!: string;
  @Column() issuedBy!: string;

  @ManyToOne(() => Order)
  @JoinColumn([
    { name: 'tenant', referencedColumnName: 'tenant' },
    { name: 'orderId', referencedColumnName: 'id' },
  ])
  order?: Order;
}
