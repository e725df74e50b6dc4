import { Param, Tool, Tool as Action, ToolContext } from '@countersign/decorators';
import { PartialType, PickType } from '@nestjs/mapped-types';
import { Expose, Type } from 'class-transformer';
import { IsDateString, IsEnum, IsIn, IsInt, IsOptional, IsString, ValidateNested } from 'class-validator';

enum Size {
  Small = 's',
  Large = 'l',
}

class Line {
  @IsString() sku?: string;
}

class Address {
  @IsString() city!: string;
}

class Base {
  @IsString() inherited?: string;
}

class OrderDto extends Base {
  @IsOptional() @IsString() note!: string;
  @IsString() count!: number;
  @IsString({ each: true }) ids!: number[];
  @IsInt() scores!: number[] | string;
  @Param({ type: String, nullable: true }) label!: string;
  @IsString() reason!: string | null;
  @IsIn(['a', 'c']) grade!: 'a' | 'b';
  @IsString() size!: Size;
  @IsEnum(Size) small!: Size.Small;
  @IsDateString() due!: Date;
  @Expose({ name: 'first_name' }) @IsString() firstName?: string;
  @ValidateNested({ each: true }) @Type(() => Line) lines!: Line[];
  @ValidateNested() @Type(() => Line) address!: Address;
  forgotten!: string;
  spare?: string;
}

class PatchDto extends PickType(PartialType(Address), ['city']) {
  @IsInt() version?: number;
}

class PickedDto extends PickType(Line, ['sku']) {}

const NAME = 'orders.patch';

export class Orders {
  @Tool()
  placeOrder(_ctx: ToolContext, input: OrderDto) {
    return input;
  }

  @Action({ name: NAME })
  patch(input: PatchDto) {
    return input;
  }

  @Tool({ inputSchema: PickedDto })
  pick(input: object) {
    return input;
  }
}

@Tool()
export class CountWords {
  @Param() text?: string;
  cache!: string;

  execute() {
    return this.text;
  }
}
