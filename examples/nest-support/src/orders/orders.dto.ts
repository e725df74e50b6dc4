import { ApiProperty, ApiPropertyOptional, PartialType, PickType } from '@nestjs/swagger';
import { Type } from 'class-transformer';
import { IsInt, IsNumber, IsPositive, Length, Matches, Max, Min } from 'class-validator';

export class CreateOrderDto {
  @ApiProperty({ example: 'A-1004' }) @Matches(/^[A-Z]-\d{4}$/) id!: string;
  @ApiProperty() @Length(1, 100) item!: string;
  @ApiProperty() @IsNumber({ maxDecimalPlaces: 2 }) @IsPositive() total!: number;
  @ApiProperty({ description: 'Where to deliver it.' }) @Length(1, 200) address!: string;
}

export class UpdateOrderDto extends PartialType(PickType(CreateOrderDto, ['address']), { skipNullProperties: false }) {}

export class ListOrdersDto {
  @ApiPropertyOptional() @Type(() => Number) @IsInt() @Min(1) @Max(100) limit: number = 20;
}
