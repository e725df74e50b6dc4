import { ToolNameConflictError } from '../errors.js';
import type { JsonSchema } from '../json.js';
import type { ToolSpec } from '../tool/spec.js';
import { wireName } from './wire-name.js';
import { wireSchema } from './wire-schema.js';

/** A tool as a provider is told of it. */
export interface WireTool {
  readonly name: string;
  /** Absent when empty, which Bedrock refuses. */
  readonly description?: string;
  readonly inputSchema: JsonSchema;
  /** Always stated: left out, OpenAI's Responses API turns it on. */
  readonly strict: boolean;
}

export interface WireTools {
  readonly definitions: readonly WireTool[];
  /** The name of the tool with this wire name. A name that matches none comes back as it is. */
  nameOf(wire: string): string;
}

const definitionsBySpec = new WeakMap<ToolSpec, WireTool>();

export function wireTools(specs: readonly ToolSpec[]): WireTools {
  const names = new Map<string, string>();
  const definitions = specs.map((spec) => {
    const definition = definitionsBySpec.get(spec) ?? define(spec);
    definitionsBySpec.set(spec, definition);
    const rival = names.get(definition.name);
    if (rival !== undefined) {
      throw new ToolNameConflictError(
        `Tools "${rival}" and "${spec.name}" would both reach the model as "${definition.name}". Rename one.`,
      );
    }
    names.set(definition.name, spec.name);
    return definition;
  });
  return { definitions, nameOf: (wire) => names.get(wire) ?? wire };
}

function define({ name, description, inputSchema }: ToolSpec): WireTool {
  return {
    name: wireName(name),
    ...(description.trim() !== '' && { description }),
    inputSchema: wireSchema(inputSchema),
    strict: false,
  };
}
