import { Tool } from '@countersign/decorators';
import { Controller, Get, Param, UseGuards } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { compareRoutes, paramsGuard, REFUSED, saw } from './routes.js';

@Controller()
class PathsController {
  @Tool({ description: 'Show one note, or all.' })
  @Get('notes/:id?')
  notes(@Param('id') id?: string) {
    saw(id);
  }

  @Tool({ description: 'Read a file.' })
  @Get('files/*')
  @UseGuards(paramsGuard((params) => !params['*'].startsWith('private/')))
  file(@Param('*') path: string) {
    saw(path);
  }
}

void compareRoutes(new FastifyAdapter(), PathsController, [
  ['notes', { id: 'a b' }, 'notes/a%20b', ['a b']],
  ['notes', {}, 'notes', [undefined]],
  ['file', { path: 'a/b.txt' }, 'files/a/b.txt', ['a/b.txt']],
  ['file', { path: 'private/b.txt' }, 'files/private/b.txt', REFUSED],
]);
