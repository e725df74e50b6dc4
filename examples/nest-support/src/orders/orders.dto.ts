import { ToolParam } from '@countersign/decorators';
import { IsNumber, IsPositive, Length, Matches } from 'class-validator';

export class OrderDto {
  @ToolParam('The order, such as A-1001.') @Matches(/^[A-Z]-\d{4}$/) orderId!: string;
}

export class RefundDto extends OrderDto {
  @ToolParam('How much to refund.') @IsNumber({ maxDecimalPlaces: 2 }) @IsPositive() amount!: number;
  @ToolParam('Why the customer is owed it.') @Length(1, 200) reason!: string;
}
