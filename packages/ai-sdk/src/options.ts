import type { ToolTarget } from '@countersign/core';
import { isObject, LONGEST_TIMER_MS, TOOL_TARGETS } from '@countersign/core/internal';

/** Passed to the provider with every request. Each means what it means in the AI SDK. */
interface CallSettings {
  readonly maxOutputTokens?: number;
  readonly temperature?: number;
  readonly topP?: number;
  readonly topK?: number;
  readonly presencePenalty?: number;
  readonly frequencyPenalty?: number;
  readonly stopSequences?: readonly string[];
  readonly seed?: number;
  /** Reasoning effort. Only providers of specification v4 read it. */
  readonly reasoning?: 'provider-default' | 'none' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max';
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly providerOptions?: Readonly<Record<string, object>>;
}

export interface RetrySettings {
  /** Further attempts after a failure that may pass. Default 3. */
  readonly maxRetries?: number;
  /** The longest first wait, which doubles with each retry. Default 1,000. */
  readonly retryDelayMs?: number;
  /** The longest wait. When the provider asks for more, the request fails at once. Default 60,000. */
  readonly maxRetryDelayMs?: number;
  /** Called before each wait. If it throws, the request fails with that error. */
  readonly onRetry?: (retry: { readonly attempt: number; readonly delayMs: number; readonly error: unknown }) => void;
}

export interface AiSdkModelOptions extends CallSettings, RetrySettings {
  /** Whose rules the tools are written by. Default: chosen by the model's provider id. */
  readonly target?: ToolTarget;
  /** Uses OpenAI's or Anthropic's strict mode, for each tool that it can express. Default false. */
  readonly strict?: boolean;
  /** Takes each of the provider's warnings, such as a setting that it ignores. If it throws, the request fails. */
  readonly onWarning?: (warning: unknown) => void;
}

type Rule = readonly [expected: string, test: (value: unknown) => boolean];

const wholeNumberFrom = (least: number): Rule => [
  `a whole number, ${least} or more`,
  (value) => Number.isInteger(value) && (value as number) >= least,
];
const NUMBER: Rule = ['a number', Number.isFinite];
const FUNCTION: Rule = ['a function', (value) => typeof value === 'function'];
const DELAY: Rule = [
  `a number of milliseconds from 0 to ${LONGEST_TIMER_MS}`,
  (value) => typeof value === 'number' && value >= 0 && value <= LONGEST_TIMER_MS,
];

const RULES: Record<keyof AiSdkModelOptions, Rule> = {
  maxOutputTokens: wholeNumberFrom(1),
  temperature: NUMBER,
  topP: NUMBER,
  topK: NUMBER,
  presencePenalty: NUMBER,
  frequencyPenalty: NUMBER,
  stopSequences: ['a list of strings', (value) => Array.isArray(value) && value.every((s) => typeof s === 'string')],
  seed: ['a whole number', Number.isInteger],
  reasoning: ['an effort such as "low"', (value) => typeof value === 'string'],
  headers: ['an object of header values', isObject],
  providerOptions: [
    'an object keyed by provider, such as { openai: { store: false } }',
    (value) => isObject(value) && Object.values(value).every(isObject),
  ],
  maxRetries: wholeNumberFrom(0),
  retryDelayMs: DELAY,
  maxRetryDelayMs: DELAY,
  onRetry: FUNCTION,
  onWarning: FUNCTION,
  target: [`one of ${TOOL_TARGETS.join(', ')}`, (value) => TOOL_TARGETS.includes(value as ToolTarget)],
  strict: ['true or false', (value) => typeof value === 'boolean'],
};

export function checkOptions(options: unknown): void {
  if (!isObject(options)) throw new TypeError('aiSdkModel: the options must be an object.');
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(RULES, name)) {
      throw new TypeError(`aiSdkModel: "${name}" is not an option. The options are: ${Object.keys(RULES).join(', ')}.`);
    }
    const [expected, test] = RULES[name as keyof AiSdkModelOptions];
    if (value !== undefined && !test(value)) throw new TypeError(`aiSdkModel: ${name} must be ${expected}.`);
  }
}
