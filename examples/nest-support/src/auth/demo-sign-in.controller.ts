import type { IncomingMessage, ServerResponse } from 'node:http';
import { Controller, Get, HttpCode, NotFoundException, Param, Post, Req, Res } from '@nestjs/common';
import { DEMO_COOKIE, DEMO_USERS, findUser, signedInUser, type User } from './demo-users.js';

/** DEMO ONLY: signs anyone in as anyone, with no password. */
@Controller('demo')
export class DemoSignInController {
  @Get('users')
  users(@Req() request: IncomingMessage): { users: readonly User[]; current: User | null } {
    return { users: DEMO_USERS, current: signedInUser(request) };
  }

  @Post('sign-in/:id')
  @HttpCode(200)
  signIn(@Param('id') id: string, @Res({ passthrough: true }) response: ServerResponse): User {
    const user = findUser(id);
    if (!user) throw new NotFoundException('There is no such demo user. GET /demo/users lists them.');
    response.setHeader('set-cookie', `${DEMO_COOKIE}=${user.id}; Path=/; HttpOnly; SameSite=Strict`);
    return user;
  }
}
