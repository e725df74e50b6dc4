export type SandboxOperation =
  | { readonly type: 'files.read'; readonly path: string; readonly encoding?: 'utf-8' | 'base64' }
  | {
      readonly type: 'files.write';
      readonly path: string;
      readonly data: string;
      readonly encoding?: 'utf-8' | 'base64';
    }
  | { readonly type: 'files.list'; readonly path?: string }
  | { readonly type: 'files.exists'; readonly path: string };

/** The workspace that a session is bound to. */
export interface Sandbox {
  dispatch(operation: SandboxOperation): Promise<unknown>;
}
