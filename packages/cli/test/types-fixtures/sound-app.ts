import { Param, Tool } from '@countersign/decorators';
import { IntersectionType, OmitType, PartialType } from '@nestjs/mapped-types';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import {
  IsDate,
  IsEnum,
  IsIn,
  IsInt,
  IsObject,
  IsOptional,
  IsRFC3339,
  IsString,
  ValidateNested,
} from 'class-validator';

enum Level {
  Low,
  High,
}

abstract class Payment {}

class Card extends Payment {
  @IsString() number!: string;
}

class Cash extends Payment {
  @IsInt() cents!: number;
}

class Category {
  @IsString() name!: string;
  @IsOptional() @ValidateNested({ each: true }) @Type(() => Category) children?: Category[];
}

class Paging {
  @IsInt() limit: number = 10;
  @IsDate() since: Date = new Date();
}

class SoundDto extends Paging {
  @IsEnum(Level) level!: Level;
  @IsIn(['a', 'b'], { each: true }) grades!: readonly ('a' | 'b')[];
  @IsIn(['x', 'y']) narrowed!: string;
  @IsString() id!: string & { readonly brand: 'id' };
  @Param() flag!: boolean;
  @IsRFC3339() at!: string;
  @IsObject() extra!: Record<string, unknown>;
  @IsString({ each: true }) tags!: Set<string>;
  @IsInt({ each: true }) counts!: Map<string, number>;
  @Param({ type: String, nullable: true }) note!: string | null;
  @Expose({ name: 'last_name' }) @IsString() lastName!: string;
  @Param({ type: String }) @Transform(({ value }) => String(value).split(',')) words!: string[];
  @ValidateNested() @Type(() => Category) category!: Category;
  @ValidateNested()
  @Type(() => Payment, {
    discriminator: {
      property: 'kind',
      subTypes: [
        { name: 'card', value: Card },
        { name: 'cash', value: Cash },
      ],
    },
  })
  payment!: Card | Cash;
  @Exclude() secret!: string;
  protected cache?: string;
  readonly source = 'model';

  get total(): number {
    return this.limit;
  }
}

class MixedDto extends IntersectionType(PartialType(Category), OmitType(Paging, ['since'])) {}

export class Sound {
  @Tool()
  everything(input: SoundDto) {
    return input;
  }

  @Tool({ name: ['mi', 'xed'].join(''), description: 'Its name is computed.' })
  other(input: MixedDto) {
    return input;
  }

  @Tool({ inputSchema: { query: String } })
  written(input: { query: string }) {
    return input;
  }
}
