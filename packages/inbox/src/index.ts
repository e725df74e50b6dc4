export { createInbox } from './create-inbox.js';
export { toNodeHandler } from './node-handler.js';
export type { InboxOptions } from './options.js';
