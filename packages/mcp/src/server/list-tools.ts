import type { JsonSchema, ToolSpec } from '@countersign/core';
import { isObject, layersOf } from '@countersign/core/internal';
import type { Tool } from '@modelcontextprotocol/server';
import { checkTools, type Service, type Visit } from './service.js';

export function offeredTools(visit: Visit): Promise<ToolSpec[]> {
  checkTools(visit);
  return visit.runtime.tools({ principal: visit.principal, agent: visit.agent });
}

export function mayWait({ host }: Service, spec: ToolSpec): boolean {
  return host.hasPolicy || layersOf(spec.approval).some(({ kind }) => kind !== 'never');
}

/** Any handler can delegate, so a call that needs no approval itself may still come to wait in a child session. */
export function childMayWait(service: Service): boolean {
  return service.host.delegateSpecs().some((delegated) => mayWait(service, delegated));
}

export async function listTools(visit: Visit): Promise<Tool[]> {
  const specs = await offeredTools(visit);
  const tools = specs.map(toolOf);
  const hasTickets = specs.some((spec) => mayWait(visit, spec)) || (specs.length > 0 && childMayWait(visit));
  return hasTickets ? [...tools, statusToolOf(visit)] : tools;
}

function toolOf({
  name,
  description,
  inputSchema,
  outputSchema,
  readOnly = false,
  idempotent = false,
}: ToolSpec): Tool {
  return {
    name,
    description,
    inputSchema: { ...forWire(inputSchema), type: 'object' },
    ...(outputSchema && { outputSchema: forWire(outputSchema) }),
    annotations: { readOnlyHint: readOnly, destructiveHint: !readOnly, idempotentHint: readOnly || idempotent },
  };
}

/** Revision 2025-11-25 wants an object for each top-level property, and one `true` would fail the whole list. */
function forWire(schema: JsonSchema): Record<string, unknown> {
  if (!isObject(schema.properties)) return schema;
  const spelt = (property: unknown): unknown =>
    typeof property !== 'boolean' ? property : property ? {} : { not: {} };
  const properties = Object.entries(schema.properties).map(([name, property]) => [name, spelt(property)]);
  return { ...schema, properties: Object.fromEntries(properties) };
}

function statusToolOf({ statusTool }: Service): Tool {
  return {
    name: statusTool,
    description:
      'Gives the outcome of a call that returned a ticket because it waits for approval. ' +
      'If the call has been approved and has not run yet, this runs it, once.',
    inputSchema: {
      type: 'object',
      properties: { ticket: { type: 'string', description: 'The ticket that the call returned.' } },
      required: ['ticket'],
    },
    annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true },
  };
}
