import { DEFAULT_LIMITS, isObject, LONGEST_TIMER_MS } from '@countersign/core/internal';
import type { RuntimeOptions } from './options.js';

type Check = readonly [test: (value: unknown) => boolean, expected: string];

const MIN_SECRET_CHARS = 16;
/** Room for the words that say a text was cut. */
const MIN_SHOWN_CHARS = 100;

const isFunction = (value: unknown): boolean => typeof value === 'function';
const has =
  (...methods: string[]) =>
  (value: unknown): boolean =>
    isObject(value) && methods.every((name) => isFunction(value[name]));
const isSecret = (value: unknown): boolean => typeof value === 'string' && value.length >= MIN_SECRET_CHARS;

const FUNCTION: Check = [isFunction, 'a function'];
const FUNCTIONS: Check = [
  (value) => isObject(value) && Object.values(value).every(isFunction),
  'an object of functions',
];
const FLAG: Check = [(value) => typeof value === 'boolean', 'true or false'];
const TEXT: Check = [(value) => typeof value === 'string', 'text'];
const OBJECT: Check = [isObject, 'an object'];
const MODEL: Check = [has('generate'), "a model; wrap an AI SDK provider's in aiSdkModel(...)"];

const RUNTIME: Record<keyof RuntimeOptions, Check> = {
  tools: [Array.isArray, 'a list'],
  handlers: FUNCTIONS,
  predicates: FUNCTIONS,
  model: MODEL,
  instructions: TEXT,
  agents: OBJECT,
  sandboxes: [
    (value) => isObject(value) && Object.values(value).every(has('create', 'dispatch', 'destroy')),
    'an object of sandboxes, such as { local: localSandbox() }',
  ],
  store: [has('read', 'append', 'listCalls', 'listDue', 'prune'), 'a store, such as sqliteStore(path)'],
  authorize: FUNCTION,
  policy: FUNCTION,
  refreshPrincipal: FUNCTION,
  context: FUNCTION,
  clock: [has('now', 'setTimer'), 'a clock, such as manualClock()'],
  repair: FLAG,
  limits: OBJECT,
  secret: [
    (value) => isSecret(value) || (Array.isArray(value) && value.length > 0 && value.every(isSecret)),
    `text of at least ${MIN_SECRET_CHARS} characters, or a list of such texts`,
  ],
  telemetry: [
    (value) => isObject(value) && has('startActiveSpan')(value.tracer),
    "{ tracer: trace.getTracer('countersign') }",
  ],
  exposeErrors: FLAG,
  onError: FUNCTION,
  onEvent: FUNCTION,
};

const AGENT: Record<string, Check> = {
  description: TEXT,
  instructions: TEXT,
  tools: [(value) => Array.isArray(value) && value.every((name) => typeof name === 'string'), 'a list of tool names'],
  model: MODEL,
};

const LIMITS = Object.fromEntries(
  Object.keys(DEFAULT_LIMITS).map((name): [string, Check] => {
    const least = name.endsWith('Chars') ? MIN_SHOWN_CHARS : 1;
    const fits = (value: unknown): boolean =>
      Number.isInteger(value) && Number(value) >= least && Number(value) <= LONGEST_TIMER_MS;
    return [name, [fits, `a whole number from ${least} to ${LONGEST_TIMER_MS}`]];
  }),
);

function check(given: unknown, checks: Record<string, Check>, place: string): string[] {
  if (!isObject(given)) return [`${place} must be an object.`];
  return Object.entries(given).flatMap(([key, value]) => {
    // A misspelt `authorize` or `policy` would otherwise leave every tool unguarded.
    if (!Object.hasOwn(checks, key)) return [`${place} has no "${key}". It takes: ${Object.keys(checks).join(', ')}.`];
    const [test, expected] = checks[key]!;
    return value === undefined || test(value) ? [] : [`${place}.${key} must be ${expected}.`];
  });
}

/** Every mistake in the shape of the options. */
export function setupMistakes(options: RuntimeOptions): string[] {
  const { limits, agents } = options ?? {};
  return [
    ...check(options, RUNTIME, 'options'),
    ...(isObject(limits) ? check(limits, LIMITS, 'options.limits') : []),
    ...Object.entries(isObject(agents) ? agents : {}).flatMap(([name, agent]) =>
      check(agent, AGENT, `options.agents.${name}`),
    ),
  ];
}
