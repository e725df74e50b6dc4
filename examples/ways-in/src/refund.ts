import { Approval, Param, Tool } from '@countersign/decorators';
import { IsPositive } from 'class-validator';

export const ledger: { orderId: string; amount: number }[] = [];

@Tool({ description: 'Refund an order.' })
@Approval<Refund>({
  when: ({ amount }) => amount > 100,
  approvers: ['manager'],
  summary: ({ amount, orderId }) => `Refund ${amount} on ${orderId}`,
})
export class Refund {
  @Param('The order to refund.') orderId!: string;
  @Param('How much to pay back.') @IsPositive() amount!: number;

  execute(): { paid: number } {
    ledger.push({ orderId: this.orderId, amount: this.amount });
    return { paid: this.amount };
  }
}
