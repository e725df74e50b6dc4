// Every type is written out, because tsx emits no metadata.
import { Approval, Param, Tool } from '@countersign/decorators';
import { IsPositive, MaxLength } from 'class-validator';
import { exercise } from './exercise.js';

@Tool({ description: 'Count the words in a text.', readOnly: true })
class WordCount {
  @Param({ description: 'Text to count.', type: String }) @MaxLength(100) text!: string;

  execute() {
    return { words: this.text.split(' ').length };
  }
}

class RefundDto {
  @Param({ type: Number }) @IsPositive() amount!: number;
}

class Orders {
  readonly ledger: number[] = [];

  @Tool({ description: 'Refund an order.', inputSchema: RefundDto })
  @Approval<RefundDto>({ when: (input) => input.amount > 100, approvers: ['manager'] })
  refund(input: RefundDto) {
    this.ledger.push(input.amount);
  }
}

const orders = new Orders();
void exercise([WordCount, orders], orders.ledger);
