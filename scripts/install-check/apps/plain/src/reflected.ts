// Types come from the metadata that tsc emits.
import { Approval, Param, Tool } from '@countersign/decorators';
import { IsPositive, MaxLength } from 'class-validator';
import { exercise } from './exercise.js';

@Tool({ description: 'Count the words in a text.', readOnly: true })
class WordCount {
  @Param('Text to count.') @MaxLength(100) text!: string;

  execute() {
    return { words: this.text.split(' ').length };
  }
}

class RefundDto {
  @IsPositive() amount!: number;
}

class Orders {
  readonly ledger: number[] = [];

  @Tool({ description: 'Refund an order.' })
  @Approval<RefundDto>({ when: (input) => input.amount > 100, approvers: ['manager'] })
  refund(input: RefundDto) {
    this.ledger.push(input.amount);
  }
}

const orders = new Orders();
void exercise([WordCount, orders], orders.ledger);
