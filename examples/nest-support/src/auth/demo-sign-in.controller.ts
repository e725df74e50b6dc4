import type { IncomingMessage, ServerResponse } from 'node:http';
import { Controller, Get, HttpCode, NotFoundException, Param, Post, Req, Res } from '@nestjs/common';
import { AuthService } from './auth.service.js';
import { TOKEN_COOKIE } from './token.js';
import type { User } from './user.entity.js';
import { UsersService } from './users.service.js';

/** DEMO ONLY: gives anyone a token for anyone, with no password. */
@Controller('demo')
export class DemoSignInController {
  constructor(
    private readonly auth: AuthService,
    private readonly users: UsersService,
  ) {}

  @Get('users')
  async listUsers(@Req() request: IncomingMessage): Promise<{ users: User[]; current: User | null }> {
    return { users: await this.users.findAll(), current: await this.auth.signedInUser(request) };
  }

  @Post('sign-in/:id')
  @HttpCode(200)
  async signIn(
    @Param('id') id: string,
    @Res({ passthrough: true }) response: ServerResponse,
  ): Promise<{ token: string }> {
    const user = await this.users.findActive(id);
    if (!user) throw new NotFoundException('There is no such demo user. GET /demo/users lists them.');
    const token = await this.auth.issueToken(user);
    response.setHeader('set-cookie', `${TOKEN_COOKIE}=${token}; Path=/; HttpOnly; SameSite=Strict`);
    return { token };
  }
}
