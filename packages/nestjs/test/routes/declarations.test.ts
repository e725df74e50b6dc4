import { describe, expect, it } from '@jest/globals';
import { createRuntime } from '@countersign/loop';
import { Tool, ToolContext, ToolParam } from '@countersign/decorators';
import {
  Body,
  Controller,
  createParamDecorator,
  DefaultValuePipe,
  ForbiddenException,
  Get,
  Injectable,
  Module,
  Next,
  NotFoundException,
  Param,
  ParseIntPipe,
  Post,
  Query,
  Req,
  Res,
  Sse,
  StreamableFile,
  UploadedFile,
  UseGuards,
  UsePipes,
  ValidationPipe,
} from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { ApiOperation, ApiParam, ApiQuery } from '@nestjs/swagger';
import { IsEmpty, IsInt, IsOptional, IsString } from 'class-validator';
import { formsOf } from '../../src/routes/path-forms.js';
import { ann, boot } from '../app.js';
import { BodiesController, ValuesController } from './shop.js';

const requestOf = (context) => context.switchToHttp().getRequest();
const CurrentUser = createParamDecorator((_, context) => requestOf(context).user);

class Note {
  @IsString() text!: string;
}

async function specsOf(setup) {
  const { runtime } = await boot(setup);
  return Object.fromEntries((await runtime.tools({ principal: ann })).map((spec) => [spec.name, spec]));
}

describe("a route's schema", () => {
  it('has the type that the pipe, Swagger or the compiler gives', async () => {
    const specs = await specsOf({ controllers: [ValuesController, BodiesController] });
    const table = [
      ['int', 'id', { type: 'integer' }, true],
      ['float', 'rate', { type: 'number' }, true],
      ['uuid', 'id', { type: 'string', format: 'uuid' }, true],
      ['status', 'status', { type: 'string', enum: ['open', 'paid'] }, true],
      ['unparsed', 'id', { type: 'number' }, true],
      ['unparsed', 'all', { type: 'boolean' }, false],
      ['entity', 'id', { type: 'string' }, true],
      ['documented', 'size', { type: 'string', enum: ['s', 'm'] }, true],
      ['documented', 'from', { type: 'integer' }, false],
      ['flag', 'on', { type: 'boolean' }, true],
      ['page', 'page', { type: 'integer', default: 1 }, false],
      ['ids', 'ids', { type: 'array', items: { type: 'number' } }, true],
      ['names', 'names', { type: 'array', items: { type: 'string' } }, false],
      ['since', 'since', { type: 'string', format: 'date-time' }, true],
      ['any_query', 'query', { type: 'object' }, false],
      ['words', 'body', { type: 'array', items: { type: 'string' } }, true],
      ['classless', 'body', {}, true],
    ] as const;
    for (const [tool, field, schema, isRequired] of table) {
      const { properties, required = [] } = specs[tool].inputSchema;
      expect([tool, properties[field], required.includes(field)]).toEqual([tool, schema, isRequired]);
    }
  });

  it("takes its words from Swagger and @ToolParam, and leaves out what is not the model's to give", async () => {
    @Controller()
    class Notes {
      @Tool()
      @ApiOperation({ summary: 'Read a note.', description: 'Only your own.' })
      @ApiParam({ name: 'id', description: 'The note.' })
      @ApiQuery({ name: 'unread' })
      @Get(':id')
      read(
        @Param('id') _id: string,
        @Query('p', new DefaultValuePipe(0)) @ToolParam({ name: 'page', description: 'From 0.' }) _page: number,
        @Param('absent') _absent: string,
        @CurrentUser() _user: Note,
        _forOtherCallers: Note,
      ) {}
    }
    const { description, inputSchema } = (await specsOf({ controllers: [Notes] })).read;
    expect([description, inputSchema.properties]).toEqual([
      'Read a note.\n\nOnly your own.',
      {
        id: { type: 'string', description: 'The note.' },
        page: { type: 'number', description: 'From 0.', default: 0 },
        unread: { type: 'string' },
      },
    ]);
  });

  it('starts whatever type Swagger documents', async () => {
    @Controller()
    class Notes {
      @Tool()
      @ApiQuery({ name: 'a', type: 'array' })
      @ApiQuery({ name: 'b', schema: { type: 'array' } })
      @ApiQuery({ name: 'c', type: BigInt })
      @Get()
      read() {}
    }
    const list = { type: 'array', items: { type: 'string' } };
    expect((await specsOf({ controllers: [Notes] })).read.inputSchema.properties).toEqual({
      a: list,
      b: list,
      c: { type: 'string' },
    });
  });

  it("has the parameters of the global prefix and of the module's path", async () => {
    @Controller('notes')
    class Notes {
      @Tool() @Get(':id') read(@Req() { url }) {
        return url;
      }
    }
    @Module({ controllers: [Notes] })
    class Feature {}
    const { call } = await boot({
      imports: [Feature, RouterModule.register([{ path: 'teams/:team', module: Feature }])],
      prepare: (app) => app.setGlobalPrefix(':region'),
    });
    expect(await call('read', { region: 'eu', team: 't', id: '1' })).toMatchObject({ value: '/eu/teams/t/notes/1' });
    expect((await call('read', { team: 't', id: '1' })).content).toMatch(/region/);
  });

  it('has no field of a path DTO that the path lacks', async () => {
    class Ids {
      @IsString() id!: string;
      @IsOptional() @IsString() tenant?: string;
    }
    @Controller()
    class Notes {
      @Tool() @Get(':id') read(@Param() ids: Ids) {
        return ids;
      }
    }
    const { call } = await boot({ controllers: [Notes] });
    expect((await call('read', { id: '1' })).status).toBe('ok');
    expect((await call('read', { id: '1', tenant: 'globex' })).status).toBe('error');
  });

  it("follows a ValidationPipe's groups and skip options", async () => {
    class Item {
      @IsString({ groups: ['create'] }) @IsEmpty({ groups: ['update'] }) sku!: string;
      @IsInt({ always: true }) count!: number;
    }
    @Controller()
    class Items {
      @Tool() @UsePipes(new ValidationPipe({ groups: ['create'] })) @Post() create(@Body() _item: Item) {}
      @Tool() @Post('note') note(@Body() _note: Note) {}
    }
    @Injectable()
    class Service {
      @Tool() write(_note: Note) {}
    }
    const prepare = (app) => app.useGlobalPipes(new ValidationPipe({ skipMissingProperties: true }));
    const specs = await specsOf({ controllers: [Items], providers: [Service], prepare });
    const requiredOf = (name) => specs[name].inputSchema.required ?? [];
    expect(['create', 'note', 'write'].map(requiredOf)).toEqual([['sku', 'count'], [], ['text']]);
  });
});

describe('paths', () => {
  it.each([
    ['/a/:id', [['id']]],
    ['/a/:id?', [['id'], []]],
    ['/a{/:id{/:part}}', [['id', 'part'], ['id'], []]],
    ['/a/:id(\\d{1,3})/:from-:to', [['id', 'from', 'to']]],
    ['/a::b/c\\:d', [[]]],
    ['/files/*rest', [['rest']]],
    ['/files/*', [['*']]],
    ['/files/(.*)', [['*']]],
  ])('reads %s', (path, keys) => {
    expect(formsOf(path, '*').map(({ parameters }) => parameters.map(({ key }) => key))).toEqual(keys);
  });

  @Controller()
  class Files {
    @Tool() @Get(['by-name/:name', 'by-id/:id{/:version}']) find(@Req() { url, route }) {
      return [url, route.path];
    }
    @Tool() @Get('files/*path') file(@Param('path') path: string[], @Req() { url }) {
      return [path, url];
    }
  }

  it('picks the path that has the given parameters', async () => {
    const { call } = await boot({ controllers: [Files] });
    expect((await call('find', { name: 'a' })).value).toEqual(['/by-name/a', '/by-name/:name']);
    expect((await call('find', { id: '1' })).value).toEqual(['/by-id/1', '/by-id/:id{/:version}']);
    expect((await call('find', { name: 'a', id: '1' })).content).toMatch(/cannot be given together/);
    expect((await call('find', { version: '2' })).content).toMatch(/id: is required/);
    expect((await call('find', { name: '' })).content).toMatch(/must not be empty/);
  });

  it('gives a wildcard as Express 5 does', async () => {
    const { app, call } = await boot({ controllers: [Files] });
    await app.listen(0, '127.0.0.1');
    const overHttp = await (await fetch(`${await app.getUrl()}/files/a/b%20c`)).json();
    expect((await call('file', { path: ['a', 'b c'] })).value).toEqual(overHttp);
  });

  it("gives a guard a wildcard under Fastify's key, also if the handler does not take it", async () => {
    @Controller()
    @UseGuards({ canActivate: (context) => requestOf(context).params['*'].startsWith('public/') })
    class Downloads {
      @Tool() @Get('files/*') read() {}
    }
    const { call } = await boot({ controllers: [Downloads], platform: 'fastify' });
    const statusOf = async (path) => (await call('read', { path })).status;
    expect([await statusOf('public/a'), await statusOf('private/a')]).toEqual(['ok', 'denied']);
  });

  it("refuses a value that the router's pattern would not match", async () => {
    @Controller()
    class Numbered {
      @Tool() @Get(':id(^\\d+)') read(@Param('id') id: string) {
        return id;
      }
    }
    const { call } = await boot({ controllers: [Numbered], platform: 'fastify' });
    expect([(await call('read', { id: '12' })).status, (await call('read', { id: '1x' })).status]).toEqual([
      'ok',
      'error',
    ]);
  });
});

describe('listing', () => {
  const allows = (canActivate) => UseGuards({ canActivate: (context) => canActivate(requestOf(context)) });

  @Controller()
  class Guarded {
    @Tool() @allows(({ params }) => params.id.length === 1) @Get('a/:id') byPath(@Param('id') _id: string) {}
    @Tool() @allows(({ body }) => 'text' in body) @Post('b') byBody(@Body() _note: Note) {}
    @Tool() @allows(({ body }) => Array.isArray(body)) @Post('c') byList(@Body() _list: string[]) {}
    @Tool() @allows(({ url }) => url === '/d/1') @Get('d/:id') byUrl(@Param('id') _id: string) {}
    @Tool() @allows(({ user }) => user.roles.includes('admin')) @Get('e/:id') byRole(
      @Param('id', ParseIntPipe) _id: number,
    ) {}
    @Tool() @allows(({ query }) => query.token === 't') @Get('f/:id') byNoArgument(@Param('id') _id: string) {}
  }

  it('offers a tool whose guard needs the arguments, and hides one whose guard refuses without them', async () => {
    const { offered, logs } = await boot({ controllers: [Guarded] });
    expect([await offered(ann), logs]).toEqual([['by_body', 'by_list', 'by_path', 'by_url'], []]);
  });

  it('tells a caller who may not use the tool nothing of its schema', async () => {
    const { call } = await boot({ controllers: [Guarded] });
    expect(await call('by_role', { id: 'x' })).toMatchObject({ status: 'denied', reason: 'forbidden' });
  });

  it("tells the model a guard's 404, and not its 403", async () => {
    @Controller()
    class Rows {
      @Tool()
      @allows(({ params }) =>
        Promise.reject(
          params.id === '1' ? new NotFoundException('No row 1.') : new ForbiddenException('Owned by bob.'),
        ),
      )
      @Get(':id')
      read(@Param('id') _id: string) {}
    }
    const { call } = await boot({ controllers: [Rows] });
    expect([await call('read', { id: '1' }), await call('read', { id: '2' })]).toMatchObject([
      { status: 'denied', content: expect.stringContaining('No row 1.') },
      { status: 'denied', content: expect.not.stringContaining('bob') },
    ]);
  });

  it('asks the guards before any pipe', async () => {
    const loaded: string[] = [];
    @Controller()
    class Rows {
      @Tool()
      @allows(({ params }) => params.id === 'mine')
      @Get(':id')
      read(@Param('id', { transform: (id) => loaded.push(id) }) _row: number) {}
    }
    const { call } = await boot({ controllers: [Rows] });
    for (const id of ['theirs', 'mine']) await call('read', { id });
    expect(loaded).toEqual(['mine']);
  });
});

describe('a method that is no route', () => {
  it('takes positional arguments and a custom decorator, and its guards get an empty request', async () => {
    const bodies: unknown[] = [];
    @Injectable()
    @UseGuards({ canActivate: (context) => bodies.push({ ...requestOf(context).body }) > 0 })
    class Service {
      @Tool() update(@ToolParam({ name: 'id' }) id: number, note: Note, ctx: ToolContext) {
        return [id, note instanceof Note, ctx.principal.id];
      }
      @Tool() write(@Body() note: Note, @CurrentUser() user: typeof ann) {
        return [note.text, user.id];
      }
    }
    const { call } = await boot({ providers: [Service], prepare: (app) => app.useGlobalPipes(new ValidationPipe()) });
    expect((await call('update', { id: 1, text: 't' })).value).toEqual([1, true, 'ann']);
    expect((await call('write', { text: 't' })).value).toEqual(['t', 'ann']);
    expect(bodies).toEqual([{}, {}]);
  });
});

describe('start-up', () => {
  it('names what stops each route from being a tool', async () => {
    class Identified {
      @IsInt() id!: number;
    }
    @Controller()
    class Wrong {
      @Tool() @Get('a') raw(@Res() _res: unknown) {}
      @Tool() @Get('b') next(@Next() _next: unknown) {}
      @Tool() @Post('c') upload(@UploadedFile() _file: unknown) {}
      @Tool() @Sse('d/:id') events(@Param('id') _id: string) {}
      @Tool() @Get('e/:id') file(@Param('id') _id: string): StreamableFile {
        return new StreamableFile(Buffer.alloc(0));
      }
      @Tool() @Post('f/:id') clash(@Param('id') _id: string, @Body() _body: Identified) {}
      @Tool({ inputSchema: { id: String } }) @Get('g/:id') described(@Param('id') _id: string) {}
    }
    const { message } = await boot({ controllers: [Wrong] }).catch((error) => error);
    expect(message.split('\n').slice(1)).toEqual(
      [
        /Wrong.raw: parameter 1 is @Res\(\).*passthrough/,
        /Wrong.next: parameter 1 is @Next/,
        /Wrong.upload: parameter 1 takes an upload/,
        /Wrong.events: it sends a stream of events/,
        /Wrong.file: it sends a file/,
        /Wrong.clash: "id" is of type string in the path, and of type integer in Identified/,
        /Wrong.described: inputSchema describes a whole @Body/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  it('suggests names when two controllers have the same method', async () => {
    @Controller('orders')
    class OrdersController {
      @Tool() @Get(':id') findOne(@Param('id') _id: string) {}
    }
    @Controller('users')
    class UsersController {
      @Tool() @Get(':id') findOne(@Param('id') _id: string) {}
    }
    await expect(boot({ controllers: [OrdersController, UsersController] })).rejects.toThrow(
      /^[^\n]*\n- 2 tools are named "find_one".*'orders_find_one' }\) on OrdersController.findOne.*'users_find_one'[^\n]*$/,
    );
  });

  it('refuses a route outside Nest', () => {
    expect(() => createRuntime({ tools: [new ValuesController()] })).toThrow(/only CountersignModule makes one/);
  });
});
