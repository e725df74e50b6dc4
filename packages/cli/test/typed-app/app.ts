import { Sum, Tools } from './tools.js';
import './countersign.types.js';

export default [new Tools(), Sum];
