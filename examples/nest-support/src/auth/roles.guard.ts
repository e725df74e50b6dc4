import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Role, User } from './user.entity.js';

export const Roles = Reflector.createDecorator<Role[]>();

@Injectable()
export class RolesGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    const roles = this.reflector.get<Role[] | undefined>(Roles, context.getHandler());
    const { user } = context.switchToHttp().getRequest<{ user: User }>();
    return !roles || roles.some((role) => user.hasRole(role));
  }
}
