// What a developer should know of a route before it becomes a tool.
import { fieldNamesOf } from '@countersign/core/internal';
import { StreamableFile, type Type } from '@nestjs/common';
import { HOST_METADATA, SSE_METADATA } from '@nestjs/common/constants.js';
import type { Route } from './route.js';

/** Why a route has no result that a tool could give, if it has none. */
export function whyNoResult(prototype: object, member: string | symbol, method: object): string | undefined {
  const isFile = Reflect.getMetadata('design:returntype', prototype, member) === StreamableFile;
  if (!isFile && !Reflect.getMetadata(SSE_METADATA, method)) return undefined;
  return (
    `it sends ${isFile ? 'a file' : 'a stream of events'}, and a tool has one result, as text or JSON. ` +
    'Make a tool of the service method that it calls.'
  );
}

export function hostNote(controller: Type): string | undefined {
  if (Reflect.getMetadata(HOST_METADATA, controller) === undefined) return undefined;
  return "the controller's host option does not limit tool calls, which have no host. If it restricts access, add a guard.";
}

/** Each argument that feeds two places, where HTTP would take two values. */
export function sharedFieldNotes({ parts, json }: Route): string[] {
  return fieldNamesOf(json).flatMap((name) => {
    const holders = parts.filter(({ schema }) => fieldNamesOf(schema.json).includes(name));
    if (new Set(holders.map(({ source }) => source)).size < 2) return [];
    return (
      `"${name}" is one argument for ${holders.map(({ label }) => label).join(' and ')}. ` +
      'If they are different things, rename the parameter with @ToolParam({ name }).'
    );
  });
}
