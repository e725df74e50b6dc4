export { agentTools, type AgentToolsOptions } from './agents/agent-tools.js';
export { sqlTools, type SqlToolsOptions } from './sql/sql-tools.js';
export { readPlan, type Plan, type PlanStep } from './plans/plan.js';
export { planTools, type PlanToolsOptions } from './plans/plan-tools.js';
export { createReference, type Reference } from './references/reference.js';
export { referenceTools, type ReferenceToolsOptions } from './references/reference-tools.js';
export { catalogTools, type CatalogToolsOptions } from './catalog/catalog-tools.js';
