import { defineTool, type ApprovalPolicy, type ToolSource } from '@countersign/core';
import { checkOptions, is, type OptionRules } from '@countersign/core/internal';
import { DEFAULT_COMMAND_MS } from './shared-options.js';

/** The input of `run_command` or of `run_code`. */
export interface RunInput {
  readonly command?: string;
  readonly cwd?: string;
  readonly language?: 'javascript' | 'python' | 'shell';
  readonly code?: string;
  readonly timeoutMs?: number;
}

export interface WorkspaceToolsOptions {
  /** The policy of `run_command` and `run_code`. */
  readonly approval: ApprovalPolicy<RunInput>;
}

const RULES: OptionRules<WorkspaceToolsOptions> = { approval: is.anything };

const MAX_COMMAND_MS = 120_000;
// A command must be ended and reported before its call's deadline, after which the outcome would be `unknown`.
const CALL_TIMEOUT_MS = MAX_COMMAND_MS + 30_000;
// Below the default limit on a result, so that the note about the next page is not cut off.
const MAX_PAGE_CHARS = 40_000;

const path = { type: 'string', description: 'Relative to the workspace.' } as const;
const encoding = { type: 'string', enum: ['utf-8', 'base64'], description: 'Default: utf-8.' } as const;
const timeoutMs = {
  type: 'integer',
  minimum: 1,
  maximum: MAX_COMMAND_MS,
  description: `Milliseconds after which it is ended. Default: ${DEFAULT_COMMAND_MS}.`,
} as const;

const readFile = defineTool({
  name: 'read_file',
  description: 'Read a file in the workspace. A long file comes in pages.',
  inputSchema: {
    type: 'object',
    properties: {
      path,
      encoding,
      offset: { type: 'integer', minimum: 0, description: 'The character to start at. Default: 0.' },
    },
    required: ['path'],
    additionalProperties: false,
  },
  readOnly: true,
  async handler({ offset = 0, ...file }, { session }) {
    const { data } = await session.requireSandbox().dispatch({ ...file, type: 'files.read' });
    let end = offset + MAX_PAGE_CHARS;
    if ((data.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    const page = data.slice(offset, end);
    return end < data.length ? `${page}\n[${data.length - end} more characters. Read on with offset ${end}.]` : page;
  },
});

const writeFile = defineTool({
  name: 'write_file',
  description: 'Create or replace a file in the workspace. Missing folders are made.',
  inputSchema: {
    type: 'object',
    properties: { path, content: { type: 'string' }, encoding },
    required: ['path', 'content'],
    additionalProperties: false,
  },
  handler: ({ content, ...file }, { session }) =>
    session.requireSandbox().dispatch({ ...file, type: 'files.write', data: content }),
});

const listFiles = defineTool({
  name: 'list_files',
  description: 'List one folder of the workspace; without a path, the top one.',
  inputSchema: { type: 'object', properties: { path }, additionalProperties: false },
  readOnly: true,
  handler: (input, { session }) => session.requireSandbox().dispatch({ ...input, type: 'files.list' }),
});

/** The five tools that a backend offers. They reach it through the session, so they suit any backend. */
export function workspaceTools(options: WorkspaceToolsOptions): ToolSource[] {
  checkOptions('workspaceTools', options, RULES, { code: 'invalid_setup', warnUnlessNear: ['approval'] });
  const { approval } = options;
  const runCommand = defineTool({
    name: 'run_command',
    description: 'Run a POSIX shell command in the workspace. It gets no input, and background jobs end with it.',
    inputSchema: {
      type: 'object',
      properties: { command: { type: 'string' }, cwd: path, timeoutMs },
      required: ['command'],
      additionalProperties: false,
    },
    approval,
    timeoutMs: CALL_TIMEOUT_MS,
    handler: (input, { session }) =>
      session.requireSandbox().dispatch({ timeoutMs: DEFAULT_COMMAND_MS, ...input, type: 'commands.run' }),
  });
  const runCode = defineTool({
    name: 'run_code',
    description: 'Run a program in the workspace, and get what it prints. Only files last from one run to the next.',
    inputSchema: {
      type: 'object',
      properties: {
        language: { type: 'string', enum: ['javascript', 'python', 'shell'] },
        code: { type: 'string' },
        timeoutMs,
      },
      required: ['language', 'code'],
      additionalProperties: false,
    },
    approval,
    timeoutMs: CALL_TIMEOUT_MS,
    handler: (input, { session }) =>
      session.requireSandbox().dispatch({ timeoutMs: DEFAULT_COMMAND_MS, ...input, type: 'code.run' }),
  });
  return [readFile, writeFile, listFiles, runCommand, runCode];
}
