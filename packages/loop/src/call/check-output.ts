import type { Issue, JsonValue } from '@countersign/core';
import { encodeResult, type EncodedResult } from '@countersign/core/internal';
import { race } from '../ports/race.js';
import type { BoundTool } from '../setup/bind-tool.js';
import type { Needs } from '../setup/services.js';

export type CheckedOutput = { readonly result: EncodedResult } | { readonly issues: readonly Issue[] };

const valueOf = ({ format, text }: EncodedResult): JsonValue =>
  format === 'json' ? (JSON.parse(text) as JsonValue) : text;

/** The result if it fits the tool's output schema, or else what the schema's own parser makes of it, if that fits. */
export async function checkOutput(
  { clock, limits }: Needs<'clock' | 'limits'>,
  tool: Pick<BoundTool, 'checkOutput' | 'parseOutput'>,
  result: EncodedResult,
): Promise<CheckedOutput> {
  const issues = tool.checkOutput?.(valueOf(result)) ?? [];
  if (issues.length === 0) return { result };
  if (!tool.parseOutput) return { issues };
  const parsed = await race(clock, Promise.resolve(tool.parseOutput(valueOf(result))), limits.checkTimeoutMs);
  if (typeof parsed === 'string' || parsed.value.issues) return { issues };
  const output = encodeResult(parsed.value.value);
  return tool.checkOutput!(valueOf(output)).length === 0 ? { result: output } : { issues };
}
