export { schemaFromType, type SchemaFromTypeOptions } from './types/schema-from-type.js';
