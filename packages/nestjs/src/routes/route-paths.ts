import { RequestMethod, type Type } from '@nestjs/common';
import { METHOD_METADATA, MODULE_PATH, PATH_METADATA, VERSION_METADATA } from '@nestjs/common/constants.js';
import type { ApplicationConfig, ModulesContainer } from '@nestjs/core';
import { RoutePathFactory } from '@nestjs/core/router/route-path-factory.js';
import type { Site } from '../call-scope.js';

export interface RoutePaths {
  readonly method: string;
  /** With the global prefix, the module's path and the version. */
  readonly paths: readonly string[];
}

export const isRoute = (method: object): boolean =>
  Reflect.hasMetadata(PATH_METADATA, method) && Reflect.hasMetadata(METHOD_METADATA, method);

/** Where Nest's router serves a method of a controller in `module`. */
export function routePathsOf(
  { type, method }: Site,
  module: Type | undefined,
  { applicationId }: ModulesContainer,
  config: ApplicationConfig,
): RoutePaths | undefined {
  if (!isRoute(method)) return undefined;
  const pathsOn = (target: object): string[] => [Reflect.getMetadata(PATH_METADATA, target) ?? '/'].flat();
  const verb = Reflect.getMetadata(METHOD_METADATA, method) as RequestMethod;
  const versioningOptions = config.getVersioning();
  const shared = {
    globalPrefix: config.getGlobalPrefix(),
    modulePath:
      module && (Reflect.getMetadata(MODULE_PATH + applicationId, module) ?? Reflect.getMetadata(MODULE_PATH, module)),
    versioningOptions,
    controllerVersion: Reflect.getMetadata(VERSION_METADATA, type) ?? versioningOptions?.defaultVersion,
    methodVersion: Reflect.getMetadata(VERSION_METADATA, method),
  };
  const factory = new RoutePathFactory(config);
  const paths = pathsOn(type).flatMap((ctrlPath) =>
    pathsOn(method).flatMap((methodPath) => factory.create({ ...shared, ctrlPath, methodPath }, verb)),
  );
  // A guard that lets reads pass must not take a call of an `@All()` route for one.
  return { method: verb === RequestMethod.ALL ? 'POST' : RequestMethod[verb], paths };
}
