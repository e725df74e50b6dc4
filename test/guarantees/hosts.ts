// What holds the runtime. Each host takes the desk and the runtime's options, and gives `{ runtime, close }`.
import { createRuntime, ToolRuntime } from '@countersign/loop';
import { CountersignModule } from '@countersign/nestjs';
import {
  BadGatewayException,
  ClassSerializerInterceptor,
  RequestTimeoutException,
  ValidationPipe,
} from '@nestjs/common';
import { APP_GUARD, APP_INTERCEPTOR, APP_PIPE } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { catchError, throwError, timeout, TimeoutError } from 'rxjs';

export async function plain(desk, options) {
  const runtime = createRuntime({
    ...options,
    tools: [...options.tools, new desk.Payments()],
    authorize: ({ name }, { principal }) => desk.mayUse(name, principal),
  });
  return { runtime, close: () => runtime.close() };
}

export function nest(desk, options) {
  const guard = {
    canActivate: (context) => desk.mayUse(context.getHandler().name, context.switchToHttp().getRequest().user),
  };
  return nestApp(desk, options, guard, { providers: [desk.Payments] });
}

/** The tool is a route. Its guard reads the path, so it allows a call only once it has the arguments. */
export function nestRoute(desk, options) {
  const guard = {
    canActivate(context) {
      const { params, user } = context.switchToHttp().getRequest();
      const tool = context.getHandler().name;
      return desk.mayUse(tool, user) && (tool !== 'pay' || params.account !== undefined);
    },
  };
  return nestApp(desk, options, guard, { controllers: [desk.PaymentsController] });
}

/** An app with the global guard, pipe and interceptors that Nest's manual teaches. */
async function nestApp(desk, options, guard, { providers = [], controllers = [] }) {
  const timeLimit = {
    intercept: (_context, next) =>
      next.handle().pipe(
        timeout(desk.interceptorTimeoutMs),
        catchError((error) =>
          throwError(() => (error instanceof TimeoutError ? new RequestTimeoutException() : error)),
        ),
      ),
  };
  const errorMapping = {
    intercept: (_context, next) => next.handle().pipe(catchError(() => throwError(() => new BadGatewayException()))),
  };
  const copying = { transform: (value) => structuredClone(value) };
  const module = await Test.createTestingModule({
    // A way in that has a worker starts and stops it itself.
    imports: [CountersignModule.forRoot({ ...options, worker: false })],
    controllers,
    providers: [
      ...providers,
      { provide: APP_GUARD, useValue: guard },
      { provide: APP_PIPE, useValue: copying },
      { provide: APP_PIPE, useValue: new ValidationPipe({ whitelist: true, transform: true }) },
      { provide: APP_INTERCEPTOR, useValue: timeLimit },
      { provide: APP_INTERCEPTOR, useValue: errorMapping },
      { provide: APP_INTERCEPTOR, useClass: ClassSerializerInterceptor },
    ],
  }).compile();
  const app = await module.createNestApplication({ logger: false }).init();
  return { runtime: app.get(ToolRuntime), close: () => app.close() };
}
