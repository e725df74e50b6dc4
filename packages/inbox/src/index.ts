export { createInbox, type InboxOptions } from './create-inbox.js';
export { toNodeHandler } from './node-handler.js';
