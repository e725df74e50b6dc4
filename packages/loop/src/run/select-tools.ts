import type { ToolSpec } from '@countersign/core';
import { sessionViewOf } from '../call/session-view.js';
import { toolkitsIn } from '../setup/registry.js';
import type { SessionRunner } from './session-runner.js';

const previous = new WeakMap<SessionRunner, readonly ToolSpec[]>();

/** The offered tools that the toolkits let through. While they are the same, so is the array. */
export function selectTools(
  runner: SessionRunner,
  offered: readonly ToolSpec[],
): readonly ToolSpec[] | Promise<readonly ToolSpec[]> {
  const { services, state, operation } = runner;
  if (!toolkitsIn(services.registry, state.run).some((toolkit) => toolkit.selectTools)) return offered;
  return services.runAs(operation.lastSeen, async () => narrow(runner, offered));
}

function narrow(runner: SessionRunner, offered: readonly ToolSpec[]): readonly ToolSpec[] {
  const { services, state } = runner;
  let tools = offered;
  for (const toolkit of toolkitsIn(services.registry, state.run)) {
    const chosen = toolkit.selectTools && new Set(toolkit.selectTools(tools, sessionViewOf(services, state)));
    if (chosen) tools = tools.filter((tool) => chosen.has(tool));
  }
  if (tools === offered) return offered;
  const last = previous.get(runner);
  if (last?.length === tools.length && last.every((tool, i) => tool === tools[i])) return last;
  previous.set(runner, tools);
  return tools;
}
