import { createInbox, type InboxOptions } from '@countersign/inbox';
import type { ToolRuntime } from '@countersign/loop';
import { mountHandler, type HttpAdapter, type MountOptions } from './mount-handler.js';

/** The default path is `/inbox`. */
export interface InboxMountOptions extends MountOptions, Omit<InboxOptions, 'authenticate' | 'basePath'> {}

export function mountInbox(adapter: HttpAdapter, runtime: ToolRuntime, options: InboxMountOptions): void {
  const { path, ...rest } = options;
  if ('basePath' in rest) {
    process.emitWarning('CountersignModule: inbox takes "path", not "basePath". It is ignored.', 'CountersignWarning');
  }
  mountHandler(adapter, 'inbox', options, (basePath, authenticate) =>
    createInbox(runtime, { ...rest, basePath, authenticate }),
  );
}
