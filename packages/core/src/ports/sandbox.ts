import type { JsonValue } from '../json.js';
import type { ToolSource } from '../tool/spec.js';

type Encoding = 'utf-8' | 'base64';

/** Paths are relative to the workspace. */
export type SandboxOperation =
  | { readonly type: 'files.read'; readonly path: string; readonly encoding?: Encoding }
  | { readonly type: 'files.write'; readonly path: string; readonly data: string; readonly encoding?: Encoding }
  | { readonly type: 'files.list'; readonly path?: string }
  | { readonly type: 'files.exists'; readonly path: string }
  | { readonly type: 'commands.run'; readonly command: string; readonly cwd?: string; readonly timeoutMs?: number }
  | {
      readonly type: 'code.run';
      readonly language: 'javascript' | 'python' | 'shell';
      readonly code: string;
      readonly timeoutMs?: number;
    };

export interface CommandResult {
  /** Null when the command was ended from outside. */
  readonly exitCode: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly timedOut: boolean;
  /** Some output was left out. */
  readonly truncated: boolean;
}

export interface SandboxResults {
  'files.read': { readonly data: string };
  'files.write': { readonly bytes: number };
  'files.list': {
    readonly entries: readonly { readonly name: string; readonly type: 'file' | 'directory' | 'other' }[];
    readonly truncated: boolean;
  };
  'files.exists': { readonly exists: boolean };
  'commands.run': CommandResult;
  'code.run': CommandResult;
}

/** The workspace that a session is bound to. What the model can put right is thrown as a `ToolError`. */
export interface Sandbox {
  dispatch<Operation extends SandboxOperation>(operation: Operation): Promise<SandboxResults[Operation['type']]>;
  /** Releases the workspace. Later operations say that it is gone. */
  destroy(): Promise<void>;
}

/** A kind of sandbox. It keeps nothing about a session: the `workspace` that it made is logged and handed back. */
export interface SandboxBackend {
  /** Offered to the sessions that are bound to this backend. */
  readonly tools: readonly ToolSource[];
  /** Where its workspaces are, such as a folder. A session that was bound under another location gets no workspace. */
  readonly location?: string;
  /** Makes a workspace, and gives what another process needs to find it. That holds no secret. */
  create(): Promise<JsonValue>;
  /** `signal` aborts when the call that asked passes its deadline or is cancelled. */
  dispatch(
    workspace: JsonValue,
    operation: SandboxOperation,
    signal?: AbortSignal,
  ): Promise<SandboxResults[SandboxOperation['type']]>;
  /** May be called again, or for a workspace that is gone. It must leave alone what other sessions or the app use. */
  destroy(workspace: JsonValue): Promise<void>;
}
