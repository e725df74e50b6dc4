import { Tool } from '@countersign/decorators';
import { Controller, Get, Param, UseGuards } from '@nestjs/common';
import { ExpressAdapter } from '@nestjs/platform-express';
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
  @UseGuards(paramsGuard((params) => !params[0].startsWith('private/')))
  file(@Param('0') path: string) {
    saw(path);
  }

  // No parameter names the wildcard, so only the version of Nest says what its key is.
  @Tool({ description: 'Read a page.' })
  @Get('pages/*')
  page(@Param() params: Record<string, string>) {
    saw({ ...params });
  }
}

void compareRoutes(new ExpressAdapter(), PathsController, [
  ['notes', { id: 'a b' }, 'notes/a%20b', ['a b']],
  ['notes', {}, 'notes', [undefined]],
  ['file', { path: 'a/b.txt' }, 'files/a/b.txt', ['a/b.txt']],
  ['file', { path: 'private/b.txt' }, 'files/private/b.txt', REFUSED],
  ['page', { path: 'a/b' }, 'pages/a/b', [{ 0: 'a/b' }]],
]);
