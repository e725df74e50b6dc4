import { Exclude } from 'class-transformer';
import { Column, DeleteDateColumn, Entity, PrimaryColumn } from 'typeorm';

@Entity('orders')
export class Order {
  @PrimaryColumn() tenant!: string;
  @PrimaryColumn() id!: string;
  @Column() item!: string;
  @Column('decimal') total!: number;
  @Column() address!: string;
  /** The member of staff who looks after this order. */
  @Column() ownerId!: string;
  @Exclude() @Column({ type: 'text', nullable: true }) cardToken!: string | null;
  @Exclude() @DeleteDateColumn() cancelledAt!: Date | null;
}
