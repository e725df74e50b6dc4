import { CountersignError, ToolNameConflictError, type Model } from '@countersign/core';
import { collectTools, messageOf } from '@countersign/core/internal';
import { bindTool, type BoundTool } from './bind-tool.js';
import { checkOptions } from './check-options.js';
import type { RuntimeOptions } from './options.js';

export interface Agent {
  readonly tools: ReadonlyMap<string, BoundTool>;
  readonly instructions: string;
  readonly model: Model | undefined;
}

export interface Registry {
  readonly byBindingId: ReadonlyMap<string, BoundTool>;
  /** The runtime's own tools, model and instructions are under `undefined`. */
  readonly agents: ReadonlyMap<string | undefined, Agent>;
}

/** Binds every tool, and throws one error that lists every mistake. */
export function createRegistry(options: RuntimeOptions): Registry {
  const mistakes = checkOptions(options);
  const conflicts: string[] = [];
  const byName = new Map<string, BoundTool>();
  const byBindingId = new Map<string, BoundTool>();
  const sources = Array.isArray(options?.tools) ? options.tools : [];

  for (const defined of collectTools(sources, (error) => mistakes.push(messageOf(error)))) {
    const tool = bindTool(defined, options, mistakes);
    const { name, bindingId } = tool.spec;
    const other = byBindingId.get(bindingId)?.spec.name;
    if (byName.has(name)) conflicts.push(`Two tools are named "${name}". Rename one.`);
    else if (other)
      mistakes.push(`Tools "${other}" and "${name}" share the binding ID "${bindingId}". Give each its own.`);
    byName.set(name, tool);
    byBindingId.set(bindingId, tool);
  }

  const { model, instructions = '' } = options ?? {};
  const agents = new Map<string | undefined, Agent>([[undefined, { tools: byName, instructions, model }]]);
  for (const [name, agent] of Object.entries(options?.agents ?? {})) {
    const names = Array.isArray(agent?.tools) ? (agent.tools as string[]) : [...byName.keys()];
    for (const missing of names.filter((tool) => !byName.has(tool))) {
      mistakes.push(
        `Agent "${name}": there is no tool "${missing}". Add it to the runtime's tools, or correct the name.`,
      );
    }
    const tools = new Map(names.map((tool) => [tool, byName.get(tool)!]));
    agents.set(name, { tools, instructions: agent?.instructions ?? instructions, model: agent?.model ?? model });
  }

  const all = [...new Set([...conflicts, ...mistakes])];
  if (all.length === 0) return { byBindingId, agents };
  const message = `The runtime cannot start:\n${all.map((line) => `- ${line}`).join('\n')}`;
  throw conflicts.length > 0 ? new ToolNameConflictError(message) : new CountersignError('invalid_setup', message);
}

export function requireAgent(registry: Registry, name: string | undefined): Agent {
  const agent = registry.agents.get(name);
  if (agent) return agent;
  const known = [...registry.agents.keys()].filter(Boolean).join(', ') || 'none';
  throw new CountersignError('invalid_request', `There is no agent ${JSON.stringify(name)}. The agents are: ${known}.`);
}
