import { afterEach } from '@jest/globals';
import { CountersignModule, ToolRuntime, type CountersignOptions } from '@countersign/nestjs';
import {
  Inject,
  Injectable,
  SetMetadata,
  type CanActivate,
  type ExecutionContext,
  type INestApplication,
  type ModuleMetadata,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { Test, type TestingModuleBuilder } from '@nestjs/testing';
import { fastifyAdapter } from './fastify-adapter.js';

export const ann = { id: 'ann', roles: ['agent'], tenant: 'acme' };
export const bob = { id: 'bob', roles: ['agent'], tenant: 'globex' };
export const mia = { id: 'mia', roles: ['manager'], tenant: 'acme' };
export const guest = { id: 'gus', roles: [], tenant: 'acme' };

export const Roles = (...roles: string[]) => SetMetadata('roles', roles);

/** As Nest's manual writes it. */
@Injectable()
export class RolesGuard implements CanActivate {
  constructor(@Inject(Reflector) private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    const roles = this.reflector.getAllAndOverride<string[]>('roles', [context.getHandler(), context.getClass()]);
    const { user } = context.switchToHttp().getRequest();
    return !roles || roles.some((role) => user?.roles?.includes(role));
  }
}

interface Setup extends ModuleMetadata {
  /** `false` when `imports` has the module. */
  options?: CountersignOptions | false;
  platform?: 'express' | 'fastify';
  override?(builder: TestingModuleBuilder): TestingModuleBuilder;
  prepare?(app: INestApplication): unknown;
}

const open = new Set<INestApplication>();
afterEach(async () => {
  for (const app of open) await app.close();
  open.clear();
});

export async function boot({ options, platform, override = (same) => same, prepare, ...metadata }: Setup) {
  const imports = [...(metadata.imports ?? []), ...(options === false ? [] : [CountersignModule.forRoot(options)])];
  const module = await override(Test.createTestingModule({ ...metadata, imports })).compile();
  const app =
    platform === 'fastify' ? module.createNestApplication(await fastifyAdapter()) : module.createNestApplication();
  const logs: string[] = [];
  const record = (...parts: unknown[]) => void logs.push(parts.join(' '));
  app.useLogger({ log() {}, warn: record, error: record });
  open.add(app);
  prepare?.(app);
  await app.init();
  const runtime = app.get(ToolRuntime);
  return {
    app,
    runtime,
    logs,
    call: (name: string, args: object = {}, principal: typeof ann | null = ann) =>
      runtime.call({ name, arguments: args, ...(principal && { principal }) }),
    offered: async (principal?: typeof ann) => (await runtime.tools({ principal })).map(({ name }) => name).sort(),
    close: () => (open.delete(app), app.close()),
  };
}

export function approvalIdOf(result: object): string {
  if ('approvalId' in result) return result.approvalId as string;
  throw new Error(`The call does not wait: ${JSON.stringify(result)}`);
}

export function gate() {
  let release!: () => void;
  const passed = new Promise<void>((resolve) => (release = resolve));
  return { release, passed };
}
