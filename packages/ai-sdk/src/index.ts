export { aiSdkModel } from './ai-sdk-model.js';
export type { AiSdkModelOptions } from './options.js';
export type { AiSdkLanguageModel } from './specification.js';
