import type { ToolSpec } from '@countersign/core';
import { sessionViewOf } from '../call/session-view.js';
import { toolkitsIn } from '../setup/registry.js';
import type { Drive } from './drive.js';

const previous = new WeakMap<Drive, readonly ToolSpec[]>();

/** The offered tools that the toolkits let through. While they are the same, so is the array. */
export function selectTools(drive: Drive, offered: readonly ToolSpec[]): readonly ToolSpec[] {
  const { env, state } = drive;
  let tools = offered;
  for (const toolkit of toolkitsIn(env.registry, state.run)) {
    const chosen = toolkit.selectTools && new Set(toolkit.selectTools(tools, sessionViewOf(env, state)));
    if (chosen) tools = tools.filter((tool) => chosen.has(tool));
  }
  if (tools === offered) return offered;
  const last = previous.get(drive);
  if (last?.length === tools.length && last.every((tool, i) => tool === tools[i])) return last;
  previous.set(drive, tools);
  return tools;
}
