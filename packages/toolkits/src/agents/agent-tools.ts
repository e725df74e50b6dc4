import {
  defineTool,
  defineToolkit,
  Delegation,
  ToolError,
  type Session,
  type ToolContext,
  type Toolkit,
  type ToolSource,
} from '@countersign/core';
import { checkOptions, is, type OptionRules } from '@countersign/core/internal';

export interface AgentToolsOptions {
  /** The runtime's agents that may be given a task. Default: all of them. */
  readonly agents?: readonly string[];
  /** Only `true` lets this caller use the agent. The agent's tools are authorised call by call in any case. */
  readonly allow?: (agent: string, ctx: ToolContext) => boolean | Promise<boolean>;
  /** How many levels of child sessions there may be. Default: 3. */
  readonly maxDepth?: number;
}

interface Agent {
  readonly name: string;
  readonly description: string;
}

const RULES: OptionRules<AgentToolsOptions> = {
  agents: is.listOf(is.text, 'a list of names'),
  allow: is.function,
  maxDepth: is.wholeNumber(1),
};

/** `delegate`, which gives a task to one of the runtime's `agents` in a child session. */
export function agentTools(options: AgentToolsOptions = {}): Toolkit {
  checkOptions('agentTools', options, RULES);
  const { agents: names, allow = (): boolean => true, maxDepth = 3 } = options;
  return defineToolkit({ tools: ({ agents }) => [delegateTool(choose(agents, names), { allow, maxDepth })] });
}

function choose(agents: readonly Agent[], names: readonly string[] | undefined): Agent[] {
  const missing = names?.find((name) => !agents.some((agent) => agent.name === name));
  if (missing !== undefined)
    throw new TypeError(`agentTools: there is no agent "${missing}". Add it to the runtime's agents.`);
  const chosen = agents.filter(({ name }) => names?.includes(name) ?? true);
  if (chosen.length === 0)
    throw new TypeError('agentTools: there is no agent to delegate to. Pass agents to createRuntime.');
  return chosen;
}

function delegateTool(
  agents: readonly Agent[],
  { allow, maxDepth }: Required<Omit<AgentToolsOptions, 'agents'>>,
): ToolSource {
  const agentList = agents.map(({ name, description }) => `- ${name}${description && `: ${description}`}`).join('\n');
  return defineTool({
    name: 'delegate',
    description: `Give a task to another agent, and get its answer. The agents are:\n${agentList}`,
    inputSchema: {
      type: 'object',
      properties: {
        agent: { type: 'string', enum: agents.map(({ name }) => name) },
        task: {
          type: 'string',
          minLength: 1,
          description: 'All that the agent needs to know. It does not see this conversation.',
        },
      },
      required: ['agent', 'task'],
      additionalProperties: false,
    },
    // A call has one child, however often this handler runs.
    idempotent: true,
    async handler({ agent, task }, ctx) {
      if ((await allow(agent, ctx)) !== true)
        throw new ToolError(`The caller is not allowed to use the agent "${agent}".`);
      if ((await depthOf(ctx.session)) >= maxDepth) {
        throw new ToolError(
          `Tasks can be passed on only ${maxDepth} levels deep. Do this one yourself, or say that you cannot.`,
        );
      }
      return new Delegation(agent, task);
    },
  });
}

async function depthOf(session: Session): Promise<number> {
  const parent = await session.parent();
  return parent ? 1 + (await depthOf(parent)) : 0;
}
