// For the other @countersign packages of the same version. Applications must not import it: it carries no promise.
import './index.js';

export { isDto } from './tool-options.js';
export type { DtoOptions } from './model/types.js';
export { dtoSchema, notesOf, warnOnce } from './schema-of.js';
