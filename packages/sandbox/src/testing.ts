export { sandboxConformance, type ConformanceCase } from './conformance/sandbox-conformance.js';
