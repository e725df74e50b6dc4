// Controllers that use every kind of parameter, pipe and guard. Each handler records what it was given.
import { Tool } from '@countersign/decorators';
import {
  BadRequestException,
  Body,
  Controller,
  createParamDecorator,
  DefaultValuePipe,
  Delete,
  Get,
  Headers,
  Injectable,
  NotFoundException,
  Param,
  ParseArrayPipe,
  ParseBoolPipe,
  ParseDatePipe,
  ParseEnumPipe,
  ParseFloatPipe,
  ParseIntPipe,
  ParseUUIDPipe,
  Patch,
  Post,
  Put,
  Query,
  Req,
  Res,
  UseGuards,
  ValidationPipe,
  type CanActivate,
  type ExecutionContext,
  type PipeTransform,
} from '@nestjs/common';
import { ApiBody, ApiParam, ApiQuery } from '@nestjs/swagger';
import { Transform, Type } from 'class-transformer';
import { IsBoolean, IsEmpty, IsInt, IsOptional, IsString, Max, Min, ValidateNested } from 'class-validator';
import { z } from 'zod';

export const seen: unknown[][] = [];
const saw = (...values: unknown[]) => void seen.push(values);

const requestOf = (context: ExecutionContext) => context.switchToHttp().getRequest();
const guard = (canActivate: (request) => boolean): CanActivate => ({
  canActivate: (context) => canActivate(requestOf(context)),
});

const CurrentUser = createParamDecorator((key: string | undefined, context) =>
  key ? requestOf(context).user[key] : requestOf(context).user,
);
const ShopOfPath = createParamDecorator(async (_, context) => `shop ${requestOf(context).params.shopId}`);

enum Status {
  Open = 'open',
  Paid = 'paid',
}

class Order {
  constructor(readonly id: number) {}
}

@Injectable()
class OrderById implements PipeTransform {
  async transform(id: string) {
    if (!['7', '8'].includes(id)) throw new NotFoundException('No such order');
    return new Order(Number(id));
  }
}

const upperCase: PipeTransform = {
  transform(value) {
    if (typeof value !== 'string') throw new BadRequestException('not text');
    return value.toUpperCase();
  },
};

class Line {
  @IsString() sku!: string;
  @IsInt() @Min(1) count = 1;
}

class Change {
  @IsString() @Transform(({ value }) => (typeof value === 'string' ? `${value.trim()}!` : value)) note!: string;
  @IsOptional() @IsString() folder?: string | null;
  @IsOptional() @ValidateNested({ each: true }) @Type(() => Line) lines?: Line[];
}

class Identified {
  @IsInt() id!: number;
  @IsString() note!: string;
}

class Scoped {
  @IsString() note!: string;
  @IsOptional() @IsString() tenant?: string;
}

class Search {
  @IsOptional() @Type(() => Number) @IsInt() @Max(50) limit = 20;
  @IsOptional() @Transform(({ value }) => value === 'true') @IsBoolean() paid?: boolean;
  @IsOptional() @Transform(({ value }) => value.split(',')) @IsString({ each: true }) tags?: string[];
}

class Flags {
  @Transform(({ value }) => value === '1') @IsBoolean() force!: boolean;
  @Transform(({ value }) => value.split(',')) @IsString({ each: true }) ids!: string[];
}

class LinePath {
  @Type(() => Number) @IsInt() id!: number;
  @IsString() sku!: string;
}

class Product {
  @IsString({ groups: ['create'] }) @IsEmpty({ groups: ['update'] }) sku!: string;
}

@Controller('values')
export class ValuesController {
  @Tool() @Get('int/:id') int(@Param('id', ParseIntPipe) id: number) {
    saw(id);
  }
  @Tool() @Get('float/:rate') float(@Param('rate', ParseFloatPipe) rate: number) {
    saw(rate);
  }
  @Tool() @Get('uuid/:id') uuid(@Param('id', new ParseUUIDPipe({ version: '4' })) id: string) {
    saw(id);
  }
  @Tool() @Get('status/:status') status(@Param('status', new ParseEnumPipe(Status)) status: Status) {
    saw(status);
  }
  @Tool() @Get('text/:name') text(@Param('name') name: string) {
    saw(name);
  }
  @Tool() @Get('unparsed/:id') unparsed(@Param('id') id: number, @Query('all') all?: boolean) {
    saw(id, all);
  }
  @Tool() @Get('entity/:id') entity(@Param('id', OrderById) order: Order) {
    saw(order);
  }
  @Tool() @Get('whole/:id/:sku') wholePath(@Param() path: LinePath) {
    saw(path);
  }
  @Tool() @Get('loose/:a/:b') loosePath(@Param() path: Record<string, string>) {
    saw({ ...path });
  }
  @Tool()
  @ApiParam({ name: 'size', enum: ['s', 'm'] })
  @ApiQuery({ name: 'from', type: 'integer', required: false })
  @Get('documented/:size')
  documented(@Param('size') size: string, @Query('from') from: unknown) {
    saw(size, from);
  }
  @Tool() @Get('flag') flag(@Query('on', ParseBoolPipe) on: boolean) {
    saw(on);
  }
  @Tool() @Get('page') page(@Query('page', new DefaultValuePipe(1), ParseIntPipe) page: number) {
    saw(page);
  }
  @Tool() @Get('maybe') maybe(@Query('n', new ParseIntPipe({ optional: true })) n?: number) {
    saw(n);
  }
  @Tool() @Get('ids') ids(@Query('ids', new ParseArrayPipe({ items: Number })) ids: number[]) {
    saw(ids);
  }
  @Tool() @Get('names') names(@Query('names') names: string[]) {
    saw(names);
  }
  @Tool() @Get('since') since(@Query('since', new ParseDatePipe()) since: Date) {
    saw(since);
  }
  @Tool() @Get('upper') upper(@Query('word', upperCase) word: string) {
    saw(word);
  }
  @Tool() @Get('search') search(@Query() search: Search) {
    saw(search);
  }
  @Tool() @Get('any') anyQuery(@Query() query: Record<string, string>) {
    saw({ ...query });
  }
  @Tool() @Get('standard/:n') standard(@Param('n', { schema: z.coerce.number().min(3) }) n: number) {
    saw(n);
  }
}

@Controller('bodies')
export class BodiesController {
  @Tool() @Patch('dto/:id') dto(
    @Param('id', ParseIntPipe) id: number,
    @Body() change: Change,
    @Query() search: Search,
  ) {
    saw(id, change, search);
  }
  @Tool() @Put('shared/:id') shared(@Param('id', ParseIntPipe) id: number, @Body() body: Identified) {
    saw(id, body);
  }
  @Tool() @Post('keyed') keyed(@Body('amount', ParseIntPipe) amount: number, @Body('memo') memo?: string) {
    saw(amount, memo);
  }
  @Tool() @Post('nested') nested(@Body('line') line: Line) {
    saw(line);
  }
  @Tool() @Post('list') list(@Body(new ParseArrayPipe({ items: Line })) lines: Line[]) {
    saw(lines);
  }
  @Tool() @ApiBody({ type: [String] }) @Post('words') words(@Body() words: string[]) {
    saw(words);
  }
  @Tool() @Post('classless') classless(@Body() body: { a: number }) {
    saw(body);
  }
  @Tool() @Post('zod') zod(@Body({ schema: z.object({ n: z.number().transform((n) => n + 1) }) }) body: object) {
    saw(body);
  }
}

@Controller('products')
export class ProductsController {
  @Tool() @Post() grouped(@Body(new ValidationPipe({ groups: ['create'], transform: true })) product: Product) {
    saw(product);
  }
}

@Controller('shops/:shopId')
@UseGuards(guard(({ params, user }) => user.shops.includes(params.shopId)))
export class ShopsController {
  @Tool() @Get('me') me(
    @CurrentUser() user: object,
    @CurrentUser('id', upperCase) id: string,
    @ShopOfPath() shop: string,
  ) {
    saw(user, id, shop);
  }
  @Tool()
  @Get('request/:id')
  request(@Req() req, @Headers('X-Tenant') tenant: string, @Query('q') q: string, @Res({ passthrough: true }) res) {
    res.header('x-seen', '1');
    saw(req.method, req.url, req.routeOptions?.url ?? req.route.path, { ...req.params }, { ...req.query }, tenant, q);
  }
  @Tool()
  @UseGuards(guard(({ query }) => query.status !== 'secret'))
  @Get('by-query')
  byQuery(@Query('status') status: string) {
    saw(status);
  }
  @Tool()
  @UseGuards(guard(({ body }) => body.amount <= 100))
  @Post('by-body')
  byBody(@Body('amount') amount: number) {
    saw(amount);
  }
  @Tool()
  @UseGuards(guard(({ method }) => method === 'GET'))
  @Delete('by-method/:id')
  byMethod(@Param('id') id: string) {
    saw(id);
  }
  @Tool()
  @UseGuards(guard(({ url }) => !url.endsWith('/root')))
  @Get('by-url/:name')
  byUrl(@Param('name') name: string) {
    saw(name);
  }
  @Tool()
  @UseGuards(guard(({ headers, params }) => headers['x-tenant'] === params.tenant))
  @Get('by-header/:tenant')
  byHeader(@Param('tenant') tenant: string) {
    saw(tenant);
  }
  @Tool()
  @UseGuards(guard(({ body, user }) => Boolean(Object.assign(body, { tenant: user.tenant, by: user.id }))))
  @Post('scoped')
  scoped(@Body() body: Scoped, @CurrentUser('id') id: string) {
    saw(body, id);
  }
  @Tool()
  @UseGuards(guard(({ params, user }) => Boolean((params.who = params.who === 'me' ? user.id : params.who))))
  @Get('users/:who')
  who(@Param('who') who: string) {
    saw(who);
  }
  @Tool()
  @UseGuards(guard(({ query }) => query.force !== '1' && query.ids.split(',').length < 3))
  @Get('by-transformed')
  byTransformed(@Query() flags: Flags) {
    saw(flags);
  }
  @Tool()
  @UseGuards(guard(({ params }) => params.ids === '1,2'))
  @Get('by-list/:ids')
  byList(@Param('ids', new ParseArrayPipe({ items: Number })) ids: number[]) {
    saw(ids);
  }
  @Tool()
  @ApiQuery({ name: 'page', type: Number })
  @ApiBody({ type: Line })
  @Post('undeclared')
  undeclared(@Req() req) {
    saw({ ...req.query }, req.body);
  }
}
