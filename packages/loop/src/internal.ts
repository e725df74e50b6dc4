// For the other @countersign packages of the same version. Applications must not import it: it carries no promise.
export { environmentOf } from './runtime.js';
export type { Environment } from './setup/environment.js';
export type { Work, Wrapper } from './setup/around.js';
export { requirePrincipal, sameIdentity, tenantOf } from './principal.js';
export { notFound } from './setup/environment.js';
export { DISCOVER, type Discover } from './setup/environment.js';
export { startWorker, type Worker, type WorkerOptions } from './worker/start-worker.js';
export { QUEUE, type Queue, type Stop, type Work as WorkerWork } from './worker/work.js';
