import {
  defineTool,
  defineToolkit,
  ToolError,
  type JsonObject,
  type SchemaSource,
  type Toolkit,
} from '@countersign/core';
import { checkOptions, DEFAULT_LIMITS, is, messageOf, toJsonValue, type OptionRules } from '@countersign/core/internal';
import { addRevision, latestRevision, planIn, type Plan } from './plan.js';
import { updateSchema, type PlanUpdate } from './update-schema.js';

export interface PlanToolsOptions {
  /** The schema of one step, without its status. By default a step is a line of text. */
  readonly step?: SchemaSource;
}

const RULES: OptionRules<PlanToolsOptions> = { step: is.anything };

const currentPlan = (state: JsonObject): Plan => planIn(state) ?? { revision: 0, steps: [] };

/** `update_plan` and `read_plan`: a list of steps with statuses, kept in the session with all its revisions. */
export function planTools(options: PlanToolsOptions = {}): Toolkit {
  checkOptions('planTools', options, RULES, { warnUnlessNear: [] });
  const update = defineTool({
    name: 'update_plan',
    description:
      'Write your plan for a task of several steps, or replace it as the work goes on. ' +
      'Send all the steps each time. Gives the new revision.',
    inputSchema: schemaAround(options.step),
    // Its only effect is committed with its result, so an attempt that died has left nothing.
    idempotent: true,
    handler(input, { state }) {
      const { revision, steps } = input as unknown as PlanUpdate;
      if (revision !== latestRevision(state)) throw new ToolError(staleMessage(revision, currentPlan(state)));
      return { revision: addRevision(state, toJsonValue(steps, 'snapshot')) };
    },
  });
  const read = defineTool({
    name: 'read_plan',
    description: 'Read your current plan and its revision. Revision 0 means that there is no plan yet.',
    inputSchema: {},
    readOnly: true,
    handler: (_input, { state }) => currentPlan(state),
  });
  return defineToolkit({ tools: [update, read] });
}

function schemaAround(step: SchemaSource | undefined): ReturnType<typeof updateSchema> {
  try {
    return updateSchema(step);
  } catch (cause) {
    throw new TypeError(`planTools, step: ${messageOf(cause)}`, { cause });
  }
}

function staleMessage(sent: number, current: Plan): string {
  const refusal = `The plan was not changed: ${sent} is not its current revision.`;
  const whole = `${refusal} Send your change again, based on the current plan: ${JSON.stringify(current)}`;
  // A longer error would be cut, and a model that sent back the part it saw would drop the other steps.
  return whole.length <= DEFAULT_LIMITS.errorChars ? whole : `${refusal} Call read_plan, and send your change again.`;
}
