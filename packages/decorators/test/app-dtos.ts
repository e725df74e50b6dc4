// Request DTOs in the styles of open-source Nest apps, with values that their declared types allow.
import { applyDecorators } from '@nestjs/common';
import * as mappedTypes from '@nestjs/mapped-types';
import { ApiProperty, ApiPropertyOptional, IntersectionType, OmitType, PartialType, PickType } from '@nestjs/swagger';
import { Expose, plainToInstance, Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';

type Json = Record<string, unknown>;

export interface Sample {
  readonly type: new () => object;
  readonly valid: readonly Json[];
  readonly invalid?: readonly Json[];
  /** How an HTTP client writes the fields that it has to send as text. */
  readonly asText?: Readonly<Record<string, (value: never) => string>>;
  /** The fields that a warning names, nested ones too. */
  readonly warned?: readonly string[];
}

const ID = '3f2b8c1e-5d4a-4b6f-9a7c-2e1d0c9b8a76';
const TIME = '2027-01-31T09:00:00.000Z';
const json = (value: unknown): string => JSON.stringify(value);
const joined = (separator: string) => (values: unknown[]) => values.join(separator);

enum Speed {
  Slow = 'slow',
  Fast = 'fast',
}

class Rule {
  @ApiProperty() @cv.IsString() field!: string;
  @ApiPropertyOptional() @cv.IsOptional() @cv.IsInt() @cv.Min(0) weight?: number;
}

class Lists {
  @cv.IsArray() ids!: string[];
  @ApiProperty({ type: Object, isArray: true }) @cv.IsArray() steps!: (object | string)[];
  @ApiProperty() @cv.ArrayMaxSize(2) labels!: string[];
  @cv.IsOptional() codes?: number[];
}

class DocumentedLists {
  @ApiProperty({ type: [Rule] }) @cv.IsArray() rules!: Rule[];
  @ApiProperty({ type: 'array', items: { type: 'integer' } }) @cv.IsArray() counts!: number[];
  @ApiProperty({ enum: Speed, isArray: true }) @cv.IsArray() speeds!: Speed[];
  @ApiPropertyOptional({ type: () => [Rule] })
  @cv.IsOptional()
  @cv.ValidateNested()
  @Type(() => Rule)
  fallbacks?: Rule[] | null;
}

class Trigger {
  @cv.IsDefined() to!: string | string[];
  @cv.IsOptional() extra?: Record<string, unknown>;
  @ApiProperty({ oneOf: [{ type: 'string' }, { type: 'number' }] }) @cv.IsNotEmpty() key!: string | number;
  @ApiPropertyOptional({ type: 'object', additionalProperties: true, nullable: true } as object)
  @cv.IsOptional()
  overrides?: Record<string, unknown> | null;
}

class Payload {
  @cv.IsOptional() @cv.IsObject() data?: Record<string, unknown>;
  @ApiProperty({ type: String }) @cv.IsObject() owner!: { id: string };
}

class Mislabelled {
  @ApiProperty({ type: [String] }) @cv.IsString() topic!: string | number;
  @ApiProperty({ type: Number }) @cv.IsString() code!: string;
  @ApiProperty({ type: [String] }) @cv.IsArray() @cv.IsObject({ each: true }) parts!: object[];
}

class MovePage {
  @cv.IsUUID() pageId!: string;
  @cv.IsOptional() @cv.IsString() folderId?: string | null;
  @cv.IsOptional() @cv.IsInt() position?: number | null;
  @cv.IsOptional() @cv.IsDate() @Type(() => Date) due?: Date | null;
  @cv.IsOptional() @cv.IsString({ each: true }) tags?: string[] | null;
  @cv.IsOptional() @cv.IsObject() @cv.ValidateNested() @Type(() => Rule) rule?: Rule | null;
}

class Account {
  @cv.IsNumber() balance!: number;
  @cv.IsOptional()
  @cv.IsString()
  @Transform(({ value }) => (typeof value === 'string' ? value.trim() : value))
  comment?: string | null;
  @cv.IsString() @cv.ValidateIf((_, value) => value !== null) bankId!: string | null;
  @cv.IsOptional() @cv.IsInt() @Type(() => Number) take = 25;
}

class Delivery {
  @cv.IsBoolean() collect!: boolean;
  @cv.ValidateIf((delivery: Delivery) => !delivery.collect) @cv.MinLength(3) address?: string | null;
}

const Omittable = (): PropertyDecorator => cv.ValidateIf((_, value) => value !== undefined);
const Uuids = (): PropertyDecorator =>
  applyDecorators(cv.IsUUID('4', { each: true }), ApiProperty({ format: 'uuid' }), cv.IsArray());

class ComposedDecorators {
  @Uuids() assetIds!: string[];
  @Omittable() @cv.IsEnum(Speed) @ApiProperty({ enum: Speed, enumName: 'Speed' }) speed?: Speed;
  @Omittable()
  @cv.IsDate()
  @Transform(({ value }) => (typeof value === 'string' ? new Date(value) : value))
  takenAt?: Date;
}

const isEven = cv.ValidateBy({ name: 'isEven', validator: { validate: (value) => Number(value ?? 0) % 2 === 0 } });

class Profile {
  @ApiPropertyOptional() @cv.Allow() nick?: string;
  @ApiPropertyOptional({ type: String }) @cv.Allow() motto?: string | null;
  @ApiPropertyOptional() @cv.ValidateNested() @Type(() => Rule) rule?: Rule;
  @ApiPropertyOptional({ type: Number, nullable: true }) @isEven seats?: number | null;
  @ApiPropertyOptional() @cv.IsString() name!: string;
}

class Undocumented {
  @cv.Allow() nick!: string;
  @cv.ValidateNested() @Type(() => Rule) rule!: Rule;
  @cv.IsOptional() @cv.ValidateNested() @Type(() => Rule) other?: Rule | null;
}

class Article {
  @ApiProperty() @cv.IsString() body!: string;
  @ApiProperty() title!: string;
  @ApiProperty({ readOnly: true }) id!: number;
}

class JsonQuery {
  @ApiPropertyOptional({ type: String })
  @cv.IsOptional()
  @Transform(({ value }) => (value ? plainToInstance(Rule, JSON.parse(value)) : undefined))
  @cv.IsObject()
  @cv.ValidateNested()
  @Type(() => Rule)
  filter?: Rule;

  @ApiPropertyOptional({ type: String })
  @cv.IsOptional()
  @Transform(({ value }) => (value ? plainToInstance(Rule, JSON.parse(value) as object[]) : undefined))
  @cv.ValidateNested({ each: true })
  @Type(() => Rule)
  sort?: Rule[];

  @ApiPropertyOptional({ nullable: false })
  @cv.IsOptional()
  @cv.IsObject()
  @Transform(({ value }) => JSON.parse(value))
  where?: Record<string, unknown>;

  @ApiPropertyOptional({ type: String })
  @cv.IsOptional()
  @cv.IsArray()
  @Transform(({ value }) => JSON.parse(value))
  order?: Record<string, string>[];

  @cv.IsOptional() @Transform(({ value }) => JSON.parse(value)) select?: Record<string, boolean>;

  @cv.IsOptional()
  @cv.IsString({ each: true })
  @Transform(({ value }) => {
    try {
      return JSON.parse(value);
    } catch {
      return [];
    }
  })
  keep?: string[];
}

class ListQuery {
  @cv.IsOptional() @Transform(({ value }) => value.split(',')) @cv.IsString({ each: true }) tags?: string[];
  @cv.IsOptional() @Transform(({ value }) => value.split(';').map(Number)) @cv.IsInt({ each: true }) years?: number[];
  @cv.IsOptional()
  @Transform(({ value }) => value.split(',').filter((one: Speed) => Object.values(Speed).includes(one)))
  @cv.IsEnum(Speed, { each: true })
  speeds?: Speed[];
  @cv.IsOptional()
  @Transform(({ value }) => (Array.isArray(value) ? value : [value]))
  @cv.IsString({ each: true })
  names?: string[];
}

class FlagQuery {
  @cv.IsOptional() @cv.IsBoolean() @Transform(({ value }) => value === 'true') word?: boolean;
  @cv.IsOptional() @cv.IsBoolean() @Transform(({ value }) => value !== 'false') unlessFalse?: boolean;
  @cv.IsOptional() @cv.IsBoolean() @Transform(({ value }) => value === '1') digit?: boolean;
  @cv.IsOptional() @cv.IsBoolean() @Transform(({ value }) => value.toLowerCase() === 'true') anyCase?: boolean;
  @cv.IsOptional() @cv.IsBoolean() @Transform(({ obj, key }) => obj[key] === 'true') raw?: boolean;
  @cv.IsOptional() @cv.IsBoolean() @Transform(({ value }) => (value === 'true' ? true : undefined)) only?: boolean;
  @cv.IsOptional() @cv.Min(1) @Transform(({ value }) => Number(value.replace(',', '.'))) price?: number;
  @cv.IsOptional() @cv.IsInt() @Transform(({ value }) => (value ? Number(value) : 1)) page?: number;
}

class Grid {
  @ApiProperty({ type: () => [[Rule]] }) @cv.ValidateNested({ each: true }) @Type(() => Rule) lazy!: Rule[][];
  @ApiProperty({ type: [[Rule]] }) @cv.ValidateNested({ each: true }) @Type(() => Rule) eager!: Rule[][];
  @cv.IsArray({ each: true }) @cv.ValidateNested({ each: true }) @Type(() => Rule) ruled!: Rule[][];
  @ApiProperty({ type: [[Number]] }) @cv.IsArray() numbers!: number[][];
  @cv.ArrayMinSize(2, { each: true }) pairs!: number[][];
}

class CreateJob {
  @ApiProperty() @cv.IsString() @cv.IsNotEmpty() name!: string;
  @ApiPropertyOptional({ type: String }) @cv.IsOptional() @cv.IsString() queue?: string | null;
  @ApiProperty({ type: [String] }) @cv.IsArray() steps!: string[];
  @Expose({ name: 'run_at' }) @cv.IsOptional() @cv.IsDateString() runAt?: string;
}
class UpdateJob extends PartialType(CreateJob) {}
class PlainUpdateJob extends mappedTypes.PartialType(mappedTypes.OmitType(CreateJob, ['steps'])) {}
class RenameJob extends PickType(CreateJob, ['name', 'queue']) {}
class RuledJob extends IntersectionType(OmitType(CreateJob, ['name']), Rule) {}

const rule = { field: 'a', weight: 1 };
const badRule = { field: 'a', weight: -1 };
const grid = { lazy: [[rule], []], eager: [[rule]], ruled: [[rule, rule]], numbers: [[1, 2]], pairs: [[1, 2]] };
const flags = (value: boolean): Json => ({ word: value, unlessFalse: value, digit: value, anyCase: value, raw: value });

const hasPlace = ({ lat, lng }: Place): boolean => lat !== undefined || lng !== undefined;

class Place {
  @cv.ValidateIf(hasPlace) @cv.IsLatitude() lat?: number;
  @cv.ValidateIf(hasPlace) @cv.IsLongitude() lng?: number;
}

const HasContact = (propertyName?: string) => (target: new () => object) =>
  cv.registerDecorator({
    target,
    propertyName: propertyName!,
    validator: { validate: (_: unknown, args?: cv.ValidationArguments) => Boolean((args!.object as Json).email) },
  });

@HasContact()
class Contact {
  @cv.IsOptional() @cv.IsString() email?: string;
}

@HasContact('hasContact')
class NamedContact {
  @cv.IsOptional() @cv.IsString() email?: string;
}

class Avatar {
  @Transform(({ value }) => (typeof value === 'string' ? value.trim() : value))
  @cv.IsOptional()
  @cv.IsString()
  @cv.IsUrl({}, { each: true })
  url?: string | null;
}

export const SAMPLES: readonly Sample[] = [
  {
    type: Lists,
    valid: [{ ids: ['a'], steps: [{ run: 1 }, 'wait'], labels: ['x'], codes: [4] }],
    invalid: [
      { ids: 'a', steps: [], labels: [] },
      { ids: [], steps: [], labels: ['x', 'y', 'z'] },
    ],
    warned: ['ids', 'steps', 'labels', 'codes'],
  },
  {
    type: DocumentedLists,
    valid: [
      { rules: [rule], counts: [1], speeds: ['slow'], fallbacks: [rule] },
      { rules: [], counts: [], speeds: [], fallbacks: null },
    ],
    invalid: [{ rules: [], counts: [], speeds: [], fallbacks: [badRule] }],
  },
  {
    type: Trigger,
    valid: [
      { to: 'ada', key: 'k', extra: { a: [1] }, overrides: { b: 2 } },
      { to: ['ada', 'bo'], key: 7, overrides: null },
    ],
    invalid: [
      { to: null, key: 1 },
      { to: 'ada', key: '' },
    ],
    warned: ['to', 'extra'],
  },
  { type: Payload, valid: [{ data: { a: 1 }, owner: { id: 'u' } }], invalid: [{ owner: 'u' }], warned: ['data'] },
  {
    type: Mislabelled,
    valid: [{ topic: 'a', code: '007', parts: [{ a: 1 }] }],
    invalid: [
      { topic: ['a'], code: '7', parts: [] },
      { topic: 'a', code: '7', parts: ['a'] },
    ],
  },
  {
    type: MovePage,
    valid: [
      { pageId: ID, folderId: 'f', position: 2, due: TIME, tags: ['a'], rule },
      { pageId: ID, folderId: null, position: null, due: null, tags: null, rule: null },
    ],
    invalid: [{ pageId: ID, rule: badRule }],
  },
  {
    type: Account,
    valid: [
      { balance: 1.5, comment: ' a ', bankId: 'b', take: 5 },
      { balance: 0, comment: null, bankId: null },
    ],
  },
  {
    type: Delivery,
    valid: [
      { collect: true, address: null },
      { collect: false, address: 'Quay 1' },
    ],
    invalid: [{ collect: false, address: null }],
  },
  {
    type: ComposedDecorators,
    valid: [{ assetIds: [ID], speed: 'fast', takenAt: TIME }],
    invalid: [{ assetIds: ['1'] }],
  },
  {
    type: Profile,
    valid: [{ name: 'a' }, { name: 'a', nick: 'n', motto: null, rule, seats: 2 }, { name: 'a', seats: null }],
    invalid: [{}, { name: 'a', seats: 3 }, { name: 'a', rule: badRule }],
  },
  { type: Undocumented, valid: [{ nick: 'n', rule, other: rule }], warned: ['nick', 'rule', 'other'] },
  { type: Article, valid: [{ body: 'b' }], warned: ['title'] },
  {
    type: JsonQuery,
    valid: [{ filter: rule, sort: [rule], where: { a: 1 }, order: [{ a: 'asc' }], select: { a: true }, keep: ['a,b'] }],
    invalid: [{ filter: badRule }, { sort: [badRule] }],
    asText: { filter: json, sort: json, where: json, order: json, select: json, keep: json },
    warned: ['order', 'select'],
  },
  {
    type: ListQuery,
    valid: [{ tags: ['a', 'b c'], years: [2026, 2027], speeds: ['fast'], names: ['a,b'] }],
    invalid: [{ years: [1.5] }],
    asText: { tags: joined(','), years: joined(';'), speeds: joined(',') },
  },
  {
    type: FlagQuery,
    valid: [
      { ...flags(true), only: true, price: 2.5, page: 3 },
      { ...flags(false), only: false },
    ],
    invalid: [{ price: 0.5 }],
    asText: {
      ...Object.fromEntries(['word', 'unlessFalse', 'anyCase', 'raw', 'only', 'price'].map((name) => [name, String])),
      digit: (value: boolean) => (value ? '1' : '0'),
    },
  },
  {
    type: Grid,
    valid: [grid],
    invalid: [
      { ...grid, lazy: [[badRule]] },
      { ...grid, ruled: [rule] },
      { ...grid, pairs: [[1]] },
    ],
    warned: ['pairs'],
  },
  {
    type: CreateJob,
    valid: [{ name: 'n', queue: null, steps: ['a'], run_at: TIME }],
    invalid: [{ name: '', steps: [] }],
  },
  { type: UpdateJob, valid: [{}, { name: 'n', queue: null, steps: ['a'] }], invalid: [{ name: '' }] },
  { type: PlainUpdateJob, valid: [{}, { name: 'n', queue: null }] },
  { type: Place, valid: [{ lat: 1, lng: 2 }, {}], invalid: [{ lat: 1 }, { lat: 91, lng: 2 }] },
  { type: Contact, valid: [{ email: 'a' }], invalid: [{}] },
  { type: NamedContact, valid: [{ email: 'a' }], invalid: [{}], warned: ['hasContact'] },
  { type: Avatar, valid: [{ url: ' https://example.com ' }, { url: null }], invalid: [{ url: 'no url' }] },
  { type: RenameJob, valid: [{ name: 'n', queue: null }] },
  { type: RuledJob, valid: [{ queue: null, steps: [], ...rule }], invalid: [{ steps: [], ...badRule }] },
];
