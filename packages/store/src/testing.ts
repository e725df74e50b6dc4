export { storeConformance, type ConformanceCase } from './conformance/store-conformance.js';
