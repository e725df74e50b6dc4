import { Tool } from '@countersign/decorators';
import { Controller, Get, Param, UseGuards } from '@nestjs/common';
import { ExpressAdapter } from '@nestjs/platform-express';
import { compareRoutes, paramsGuard, REFUSED, saw } from './routes.js';

@Controller()
class PathsController {
  @Tool({ description: 'Show one note, or all.' })
  @Get('notes{/:id}')
  notes(@Param('id') id?: string) {
    saw(id);
  }

  @Tool({ description: 'Read a file.' })
  @Get('files/*path')
  @UseGuards(paramsGuard((params) => params.path[0] !== 'private'))
  file(@Param('path') path: unknown) {
    saw(path);
  }
}

void compareRoutes(new ExpressAdapter(), PathsController, [
  ['notes', { id: 'a b' }, 'notes/a%20b', ['a b']],
  ['notes', {}, 'notes', [undefined]],
  ['file', { path: 'a/b.txt' }, 'files/a/b.txt', [['a', 'b.txt']]],
  ['file', { path: 'private/b.txt' }, 'files/private/b.txt', REFUSED],
]);
