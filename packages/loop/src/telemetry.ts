// Spans by OpenTelemetry's GenAI conventions. The tracer is the application's and is typed by shape, so nothing here
// imports OpenTelemetry.
import type { Model, ModelReply } from '@countersign/core';
import { redactorFor } from './audit/sensitive.js';
import { callResultOf } from './call/call-result.js';
import type { Verdict } from './call/verdict.js';
import { approvalIdOf, sessionIdOf } from './log/ids.js';
import { finalInput, type CallState } from './log/session-state.js';
import type { RunResult } from './run/run-result.js';

type Attributes = Record<string, string | number | string[] | undefined>;

interface Span {
  setAttributes(attributes: Attributes): unknown;
  setStatus(status: { code: number }): unknown;
  end(): void;
}

export interface TelemetryOptions {
  /** From `trace.getTracer('countersign')` of `@opentelemetry/api`. */
  readonly tracer: {
    startActiveSpan<F extends (span: Span) => unknown>(
      name: string,
      options: { kind: number; attributes: Attributes },
      fn: F,
    ): ReturnType<F>;
  };
  /** Records each call's input, with its sensitive fields hidden. Default false. */
  readonly recordArguments?: boolean;
}

export interface SpanPlan<Result> {
  readonly name: string;
  readonly isClient?: true;
  readonly attributes: Attributes;
  /** What the result adds. An `error.type` marks the span as failed. */
  readonly describe?: (result: Result, options: TelemetryOptions) => Attributes;
}

const KIND = { internal: 0, client: 2 };
const STATUS_ERROR = 2;

/** The conventions' names, by the start of an AI SDK provider id. */
const PROVIDERS: Record<string, string> = {
  'google.vertex': 'gcp.vertex_ai',
  google: 'gcp.gemini',
  'amazon-bedrock': 'aws.bedrock',
  azure: 'azure.ai.openai',
  mistral: 'mistral_ai',
  xai: 'x_ai',
};

/** Runs `work` inside a span. An exception's message may hold a secret, so only its code or class is recorded. */
export function inSpan<T>(options: TelemetryOptions, plan: SpanPlan<T>, work: () => Promise<T>): Promise<T> {
  const kind = plan.isClient ? KIND.client : KIND.internal;
  return options.tracer.startActiveSpan(plan.name, { kind, attributes: plan.attributes }, async (span) => {
    const add = (attributes: Attributes): void => {
      span.setAttributes(attributes);
      if (attributes['error.type'] !== undefined) span.setStatus({ code: STATUS_ERROR });
    };
    try {
      const result = await work();
      add(plan.describe?.(result, options) ?? {});
      return result;
    } catch (error) {
      const { code, name } = (error ?? {}) as { code?: unknown; name?: unknown };
      add({ 'error.type': String(code ?? name ?? '_OTHER') });
      throw error;
    } finally {
      span.end();
    }
  });
}

const ofCall = ({ id, name, request }: CallState): Attributes => ({
  'gen_ai.conversation.id': sessionIdOf(id),
  'gen_ai.tool.name': name,
  'gen_ai.tool.call.id': id,
  'countersign.approval.id': request && approvalIdOf(id),
});

export const runSpan = (sessionId: string, agent: string | undefined): SpanPlan<RunResult> => ({
  name: agent === undefined ? 'invoke_agent' : `invoke_agent ${agent}`,
  attributes: {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.conversation.id': sessionId,
    'gen_ai.agent.name': agent,
  },
  describe: ({ status, reason }) => ({ 'countersign.run.status': status, 'countersign.run.reason': reason }),
});

export const modelSpan = (sessionId: string, { provider, modelId }: Model): SpanPlan<ModelReply> => ({
  name: modelId === undefined ? 'chat' : `chat ${modelId}`,
  isClient: true,
  attributes: {
    'gen_ai.operation.name': 'chat',
    'gen_ai.conversation.id': sessionId,
    'gen_ai.provider.name':
      provider &&
      (Object.entries(PROVIDERS).find(([start]) => provider.startsWith(start))?.[1] ?? provider.split('.')[0]),
    'gen_ai.request.model': modelId,
  },
  describe: (reply) => ({
    'gen_ai.usage.input_tokens': reply?.usage?.inputTokens,
    'gen_ai.usage.output_tokens': reply?.usage?.outputTokens,
    'gen_ai.response.finish_reasons': [String(reply?.finishReason)],
  }),
});

/** Its name leaves the tool out, because until the check has passed that is whatever the model wrote. */
export const checkSpan = (call: CallState): SpanPlan<Verdict> => ({
  name: 'check_call',
  attributes: ofCall(call),
  describe(verdict) {
    const outcome = verdict.kind === 'refuse' ? verdict.outcome : undefined;
    return {
      'countersign.call.verdict': verdict.kind,
      'countersign.call.reason': outcome?.status === 'denied' ? outcome.reason : undefined,
      'error.type': outcome?.status === 'error' ? outcome.code : undefined,
    };
  },
});

export const executeSpan = (call: CallState, recorded: () => CallState): SpanPlan<void> => ({
  name: `execute_tool ${call.name}`,
  attributes: { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.type': 'function', ...ofCall(call) },
  describe(_, { recordArguments }) {
    const latest = recorded();
    const { status, error } = callResultOf(latest);
    return {
      'gen_ai.tool.call.arguments': recordArguments
        ? JSON.stringify(redactorFor(latest).input(finalInput(latest)?.input))
        : undefined,
      'countersign.call.status': status,
      'error.type': status === 'unknown' ? status : error?.code,
    };
  },
});

export const decisionSpan = (call: CallState, decision: string): SpanPlan<void> => ({
  name: `decide_approval ${call.name}`,
  attributes: { ...ofCall(call), 'countersign.approval.decision': decision },
});
