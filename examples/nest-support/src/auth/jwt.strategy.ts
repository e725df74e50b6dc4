import { Injectable, UnauthorizedException } from '@nestjs/common';
import { PassportStrategy } from '@nestjs/passport';
import { ClsService } from 'nestjs-cls';
import { Strategy } from 'passport-jwt';
import { settings } from '../settings.js';
import type { TenantStore } from './tenant-store.js';
import { tokenOf, type TokenPayload } from './token.js';
import type { User } from './user.entity.js';
import { UsersService } from './users.service.js';

@Injectable()
export class JwtStrategy extends PassportStrategy(Strategy) {
  constructor(
    private readonly users: UsersService,
    private readonly cls: ClsService<TenantStore>,
  ) {
    super({ jwtFromRequest: tokenOf, secretOrKey: settings.jwtSecret });
  }

  async validate({ sub }: TokenPayload): Promise<User> {
    const user = await this.users.findActive(sub);
    if (!user) throw new UnauthorizedException();
    this.cls.set('tenant', user.tenant);
    return user;
  }
}
