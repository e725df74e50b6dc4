export { agentTools, type AgentToolsOptions } from './agents/agent-tools.js';
