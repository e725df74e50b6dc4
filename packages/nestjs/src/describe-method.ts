import { RESOLVED, placeOf, type DeclaredMethod } from '@countersign/core/internal';
import { completeOptions, describeMethod, needsNest } from '@countersign/decorators/internal';
import type { Type } from '@nestjs/common';
import type { Module } from '@nestjs/core/injector/module.js';
import type { Container, Dependency } from './container.js';
import { readRoute } from './routes/read-route.js';
import type { Route } from './routes/route.js';
import { descriptionOf } from './routes/swagger.js';
import { siteOf } from './site-metadata.js';
import { serviceOptionsOf } from './validation-pipes.js';

const instancesOf = (pipes: readonly Dependency[]): unknown[] => pipes.map(({ shared }) => shared);

/** A tool method's options, from all that Nest knows of it: its route, its parameters' decorators and its pipes. */
export function describeMethodIn(
  container: Container,
  host: Module | undefined,
  type: Type,
  declared: DeclaredMethod,
): { options: object; route?: Route } {
  const site = siteOf(placeOf(type, declared.member), type, declared.member);
  const paths = container.routePaths(site, host);
  const global = instancesOf(container.globalEnhancers('pipe'));
  const local = instancesOf(container.localEnhancers('pipe', site, host));
  if (!paths && !needsNest(declared)) return { options: describeMethod(declared, serviceOptionsOf(global, local)) };
  const route = readRoute(declared, {
    type,
    method: site.method,
    paths,
    pipes: (own) => [...global, ...local, ...instancesOf(own.map((pipe) => container.enhancer(pipe, host)))],
  });
  const description = declared.options.description ?? descriptionOf(site.method);
  const inputSchema = { [RESOLVED]: { json: route.json } };
  return {
    route,
    options: completeOptions({ ...declared.options, description, inputSchema }, String(declared.member)),
  };
}
