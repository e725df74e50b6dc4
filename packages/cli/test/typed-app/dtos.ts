import { Param } from '@countersign/decorators';
import { IntersectionType, OmitType, PartialType, PickType } from '@nestjs/mapped-types';
import { Transform, Type } from 'class-transformer';
import { Allow, IsArray, IsDateString, IsDefined, IsIn, IsInt, IsObject, IsOptional } from 'class-validator';
import { IsString, Min, ValidateNested } from 'class-validator';
import type { Address as BillingAddress } from './billing/address.js';
import type { Payment, Size, Tree, Window } from './shapes.js';
import type ShippingAddress from './shipping/address.js';

export class Item {
  @IsInt() @Min(1) qty!: number;
  price?: number;
}

class Unexported {
  @IsArray() codes!: number[];
}

export class Card {
  @IsIn(['card']) kind!: 'card';
  @IsString() id!: string;
}

export class Voucher {
  @IsIn(['voucher']) kind!: 'voucher';
  @IsString() id!: string;
}

export class Erased {
  /** The orders to refund. */
  @IsArray() ids!: string[];
  @IsOptional() to?: string | string[];
  @IsOptional() note?: string | null;
  @IsOptional() @IsString() size?: Size;
  @IsOptional() @IsObject() window?: Window;
  @IsOptional() tree?: Tree<number>;
  @IsOptional() payment?: Payment;
  @IsOptional() point?: [number, string];
  @IsOptional() scores?: Record<string, number>;
  @IsOptional() days?: Map<string, Date>;
  @IsOptional() tags?: Set<string>;
  @IsOptional() items?: Item[];
  @IsOptional() batch?: { items: Item[] };
  @IsOptional() source?: Card | Voucher;
  @IsOptional() billing?: BillingAddress;
  @IsOptional() shipping?: ShippingAddress;
  @IsOptional() @ValidateNested({ each: true }) @Type(() => Unexported) grid?: Unexported[][];
  @IsOptional() gaps?: (number | null)[];
  @IsOptional() limit?: 'all' | number;
  @Param() label?: string;
  @Param() page = 1;
}

export class Outranked {
  /** From JSDoc. */
  @Param({ description: 'From Param.', type: [Number], optional: true }) ids?: string[];
  @IsOptional() @IsString() id?: string | number;
  @IsOptional() @IsDateString() at?: Date;
  @IsOptional() @IsIn(['a', 'b', 'c']) grade?: 'a' | 'b';
  @Param() @IsString() name?: string | null;
  @IsOptional() @Transform(({ value }) => ({ from: new Date(value as string) })) window?: Window;
  @IsOptional() @Transform(({ value }) => (value as string).split(',')) words?: string[];
  @IsString() reason?: string;
  /** The server sets it. */
  ownerId?: string;
}

export class Account {
  passwordHash = '';
}

export class Untyped {
  @IsOptional() changes?: Partial<Item>;
  @IsOptional() accounts?: Account[];
}

class Listing<T> {
  @IsArray() values!: T[];
}

export class Flags extends Listing<boolean> {}

export class Create {
  @IsDefined() names!: string[];
  @IsDefined() counts!: number[];
  @Allow() owners!: string[];
}

export class Update extends IntersectionType(
  PartialType(PickType(Create, ['names'] as const)),
  OmitType(Create, ['names', 'owners'] as const),
) {}

export const Patch = PartialType(Create);
