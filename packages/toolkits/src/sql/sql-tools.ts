import {
  type ApprovalOptions,
  defineTool,
  defineToolkit,
  ToolError,
  type Toolkit,
  type ToolSource,
} from '@countersign/core';
import type { Dialect, Parameter } from './driver.js';
import {
  type DatabaseLimits,
  type DatabaseSource,
  invalid,
  openWritableDatabase,
  type WritableDatabase,
} from './open-database.js';

interface SqlInput {
  readonly sql: string;
  readonly params?: readonly Parameter[];
}

export type SqlToolsOptions = DatabaseSource &
  DatabaseLimits & {
    /** Adds `sql_execute`. Every call of it waits for approval; the options say whose, and for how long. */
    readonly execute?: boolean | Omit<ApprovalOptions<SqlInput>, 'when'>;
  };

const OPTIONS = ['sqlite', 'postgres', 'execute', 'maxRows', 'maxBytes', 'timeoutMs'];
const APPROVAL_OPTIONS = ['approvers', 'editable', 'expiresIn', 'summary'];
const DIALECTS: Record<Dialect, { name: string; placeholders: string }> = {
  sqlite: { name: 'SQLite', placeholders: '? or ?1, ?2' },
  postgres: { name: 'PostgreSQL', placeholders: '$1, $2' },
};
/** The statement's own timeout must come first, since only it knows that nothing was changed. */
const CLEANUP_MS = 10_000;

/** `sql_query`, and `sql_execute` if it is asked for, on one database. */
export function sqlTools(options: SqlToolsOptions): Toolkit {
  const stray = Object.keys(Object(options) as object).find((name) => !OPTIONS.includes(name));
  if (stray) throw invalid(`there is no option "${stray}". The options are ${OPTIONS.join(', ')}.`);
  const database = openWritableDatabase(options, options);
  const { execute = false } = options;
  const changes = execute === false ? [] : [executeTool(database, approvalOf(execute))];
  return defineToolkit({ tools: [queryTool(database), ...changes] });
}

function approvalOf(execute: unknown): ApprovalOptions<unknown> {
  if (execute === true) return {};
  const isOptions = typeof execute === 'object' && execute !== null && !Array.isArray(execute);
  if (isOptions && Object.keys(execute).every((name) => APPROVAL_OPTIONS.includes(name))) return { ...execute };
  throw invalid(`sql_execute always needs approval, so execute is true or { ${APPROVAL_OPTIONS.join(', ')} }.`);
}

function inputSchema(dialect: Dialect) {
  return {
    type: 'object',
    properties: {
      sql: { type: 'string', minLength: 1, description: `One ${DIALECTS[dialect].name} statement.` },
      params: {
        type: 'array',
        items: { type: ['string', 'number', 'boolean', 'null'] },
        description: `The values of ${DIALECTS[dialect].placeholders}, in order. Give large integers and exact decimals as strings.`,
      },
    },
    required: ['sql'],
    additionalProperties: false,
  } as const;
}

function queryTool({ dialect, limits, query }: WritableDatabase): ToolSource {
  return defineTool({
    name: 'sql_query',
    description:
      `Runs one read-only SELECT on the ${DIALECTS[dialect].name} database, and gives its columns and rows. ` +
      `"truncated" is true when rows were left out, beyond ${limits.maxRows} rows or ${limits.maxBytes} bytes: ` +
      'then filter, aggregate, or take part of a long value with substr(). Numbers that JSON would round are strings.',
    inputSchema: inputSchema(dialect),
    readOnly: true,
    timeoutMs: limits.timeoutMs + CLEANUP_MS,
    handler: ({ sql, params }, ctx) => query(sql, params, ctx.signal),
  });
}

function executeTool({ dialect, limits, execute }: WritableDatabase, approval: ApprovalOptions<unknown>): ToolSource {
  return defineTool({
    name: 'sql_execute',
    description:
      `Runs one statement that changes the ${DIALECTS[dialect].name} database, in a transaction of its own, ` +
      'after a person approves it. Gives the number of rows changed.',
    inputSchema: inputSchema(dialect),
    approval,
    timeoutMs: limits.timeoutMs + CLEANUP_MS,
    async handler({ sql, params }, { signal }) {
      try {
        return { rowsChanged: await execute(sql, params, signal) };
      } catch (cause) {
        // A driver throws the signal's reason only before its commit. A ToolError tells the loop that nothing happened.
        if (!signal.aborted || cause !== signal.reason) throw cause;
        throw new ToolError('The statement was cancelled and rolled back. Nothing was changed.', { cause });
      }
    },
  });
}
