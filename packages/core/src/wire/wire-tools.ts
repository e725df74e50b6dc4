import { CountersignError, ToolNameConflictError } from '../errors.js';
import type { JsonSchema } from '../json.js';
import type { ToolSpec } from '../tool/spec.js';
import { adaptTool, type Adapted } from './adapt-tool.js';
import { exceeded } from './measure-schema.js';
import { restoreArguments, type Changes } from './restore-arguments.js';
import { rulesOf, type Measure, type TargetRules, type WireTarget } from './targets.js';
import { wireName } from './wire-name.js';

/** A tool as a provider is told of it. */
export interface WireTool {
  readonly name: string;
  /** Absent when empty, which Bedrock refuses. */
  readonly description?: string;
  /** Frozen, and shared between requests. */
  readonly inputSchema: JsonSchema;
  /** Always stated: left out, OpenAI's Responses API turns it on. */
  readonly strict: boolean;
}

export interface WireTools {
  readonly definitions: readonly WireTool[];
  /** The name of the tool with this wire name. A name that matches none comes back as it is. */
  nameOf(wire: string): string;
  /** The arguments of a call to this wire name, with the changes for the wire undone. */
  argumentsOf(wire: string, text: string): string;
}

export interface ProviderProblem {
  readonly tool?: string;
  readonly message: string;
  readonly severity: 'error' | 'note';
}

interface Offered {
  readonly spec: ToolSpec;
  readonly changes: Changes;
  readonly strict: boolean;
}

/** Throws when the provider would refuse the request. */
export function wireTools(specs: readonly ToolSpec[], target: WireTarget = 'portable'): WireTools {
  const { offered, problems, conflict } = plan(specs, rulesOf(target));
  if (conflict) throw new ToolNameConflictError(conflict);
  const error = problems.find(({ severity }) => severity === 'error');
  if (error)
    throw new CountersignError('invalid_setup', `${error.tool ? `Tool "${error.tool}": ` : ''}${error.message}`);
  return {
    definitions: [...offered].map(([name, { spec, changes, strict }]) => ({
      name,
      ...(spec.description.trim() !== '' && { description: spec.description }),
      inputSchema: changes.schema,
      strict,
    })),
    nameOf: (wire) => offered.get(wire)?.spec.name ?? wire,
    argumentsOf: (wire, text) => (offered.has(wire) ? restoreArguments(text, offered.get(wire)!.changes) : text),
  };
}

/** What a provider would refuse (errors), and what goes out otherwise than declared (notes). */
export function providerProblems(specs: readonly ToolSpec[], target: WireTarget): ProviderProblem[] {
  return plan(specs, rulesOf(target)).problems;
}

function plan(specs: readonly ToolSpec[], rules: TargetRules) {
  const offered = new Map<string, Offered>();
  const problems: ProviderProblem[] = [];
  const admit = strictBudget(rules);
  let conflict: string | undefined;
  if (specs.length > (rules.maxTools ?? Infinity)) {
    const message = `${rules.provider} takes at most ${rules.maxTools} tools in a request, and there are ${specs.length}. Offer fewer at a time.`;
    problems.push({ message, severity: 'error' });
  }
  for (const spec of specs) {
    const report = (severity: ProviderProblem['severity'], message: string): void =>
      void problems.push({ tool: spec.name, message, severity });
    const name = wireName(spec.name);
    const rival = offered.get(name)?.spec.name;
    if (rival !== undefined) {
      conflict = `Tools "${rival}" and "${spec.name}" would both reach the model as "${name}". Rename one.`;
      report('error', conflict);
    }
    const tool = adaptTool(spec, rules);
    if (tool.refusal) report('error', tool.refusal);
    const reason = tool.whyNotStrict ?? admit(tool);
    if (reason) report('note', `Goes out with strict: false, because ${reason}.`);
    if (name !== spec.name) report('note', `Goes out under the name "${name}".`);
    for (const [wire, key] of tool.loose.keys) report('note', `The key ${JSON.stringify(key)} goes out as "${wire}".`);
    const strict = reason ? undefined : tool.strict;
    offered.set(name, { spec, changes: strict ?? tool.loose, strict: strict !== undefined });
  }
  return { offered, problems, conflict };
}

/** Spends a request's strict budget in the order of the tools. Answers with the reason when a tool does not fit. */
function strictBudget(rules: TargetRules): (tool: Adapted) => string | undefined {
  const budget = rules.strict?.perRequest ?? {};
  const spent = new Map<Measure, number>();
  return ({ strict }) => {
    if (!strict) return undefined;
    const total = (measure: Measure): number => (spent.get(measure) ?? 0) + strict.size[measure];
    const limit = exceeded(budget, total);
    if (limit) return `${rules.provider}'s strict mode takes at most ${limit} in a request`;
    for (const measure of Object.keys(budget) as Measure[]) spent.set(measure, total(measure));
    return undefined;
  };
}
