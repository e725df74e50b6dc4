import { ApiProperty } from '@nestjs/swagger';
import { IsNumber, IsPositive, Length } from 'class-validator';

export class CreateRefundDto {
  @ApiProperty({ description: 'How much to refund.' })
  @IsNumber({ maxDecimalPlaces: 2 })
  @IsPositive()
  amount!: number;

  @ApiProperty({ description: 'Why the customer is owed it.' })
  @Length(1, 200)
  reason!: string;
}
