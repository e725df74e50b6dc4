import { Injectable, UnauthorizedException, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Role, UserRequest } from './demo-users.js';

export const Roles = Reflector.createDecorator<Role[]>();

/** An ordinary HTTP guard. It also guards the tools, where `user` is the call's principal. */
@Injectable()
export class RolesGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    const roles = this.reflector.getAllAndOverride<Role[] | undefined>(Roles, [
      context.getHandler(),
      context.getClass(),
    ]);
    if (!roles) return true;
    const { user } = context.switchToHttp().getRequest<Partial<UserRequest>>();
    if (!user) throw new UnauthorizedException('Sign in first.');
    return roles.some((role) => user.roles.includes(role));
  }
}
