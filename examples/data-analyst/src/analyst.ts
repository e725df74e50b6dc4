import type { Model } from '@countersign/core';
import { createRuntime, type RuntimeOptions, type ToolRuntime } from '@countersign/loop';
import { agentTools, catalogTools, planTools, referenceTools, sqlTools } from '@countersign/toolkits';
import { NOTES } from './shop.js';

interface Parts extends Pick<RuntimeOptions, 'store' | 'onEvent'> {
  /** The path of the shop's database. */
  readonly shop: string;
  readonly analyst: Model;
  readonly bookkeeper: Model;
}

export function createAnalyst({ shop, analyst, bookkeeper, ...options }: Parts): ToolRuntime {
  return createRuntime({
    ...options,
    tools: [
      planTools(),
      referenceTools(),
      agentTools({ agents: ['bookkeeper'] }),
      catalogTools({ sqlite: shop, notes: NOTES }),
      sqlTools({ sqlite: shop, execute: { approvers: ['controller'] } }),
    ],
    agents: {
      analyst: {
        instructions: "You analyse a shop's data. Keep a plan. Give every change of data to the bookkeeper.",
        tools: ['update_plan', 'read_plan', 'find_tables', 'describe_table', 'sql_query', 'read_reference', 'delegate'],
        model: analyst,
      },
      bookkeeper: {
        description: 'Changes data in the database.',
        instructions: 'Make the change that you are asked for, with one statement, and report what happened.',
        // An agent can send a handle as an argument only if it has read_reference.
        tools: ['describe_table', 'sql_execute', 'read_reference'],
        model: bookkeeper,
      },
    },
  });
}
