// For the other @countersign packages of the same version. Applications must not import it: it carries no promise.
export { listRoutes } from './list-routes.js';
