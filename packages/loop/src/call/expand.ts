import type { Principal } from '@countersign/core';
import type { Drive } from '../run/drive.js';
import type { BoundTool } from '../setup/bind-tool.js';
import { toolkitsIn } from '../setup/registry.js';
import type { CallState } from '../state/call.js';
import { CallContext } from './call-context.js';

/** The text of a call's arguments, after each toolkit has had its turn at it. */
export async function expand(
  drive: Drive,
  call: CallState,
  tool: BoundTool,
  principal: Principal | undefined,
): Promise<string> {
  let text = call.arguments;
  for (const { expandArguments } of toolkitsIn(drive.env.registry, call)) {
    if (expandArguments)
      text = await expandArguments(text, { tool: tool.spec, ctx: new CallContext(drive, call, principal) });
  }
  return text;
}
