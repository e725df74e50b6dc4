import type { IncomingMessage } from 'node:http';
import { Module, type MiddlewareConsumer, type NestModule } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { DemoSignInController } from './demo-sign-in.controller.js';
import { signedInUser } from './demo-users.js';
import { RolesGuard } from './roles.guard.js';

function attachUser(request: IncomingMessage, _response: unknown, next: () => void): void {
  Object.assign(request, { user: signedInUser(request) });
  next();
}

@Module({ controllers: [DemoSignInController], providers: [{ provide: APP_GUARD, useClass: RolesGuard }] })
export class AuthModule implements NestModule {
  configure(consumer: MiddlewareConsumer): void {
    consumer.apply(attachUser).forRoutes('{*path}');
  }
}
