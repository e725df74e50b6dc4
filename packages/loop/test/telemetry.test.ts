import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { scriptedModel } from '@countersign/loop/testing';
import { context, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { clerk, desk, manager, refundOf } from './desk.js';

beforeAll(() => void context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable()));
afterAll(() => context.disable());

function tracing() {
  const exporter = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).getTracer('test');
  const spans = () => exporter.getFinishedSpans();
  const parentOf = (span) => spans().find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId);
  const pathOf = (span) => (parentOf(span) ? `${pathOf(parentOf(span))} > ${span.name}` : span.name);
  const named = (name) => spans().find((span) => span.name === name);
  return {
    tracer,
    named,
    paths: () => spans().map(pathOf),
    recorded: () => JSON.stringify(spans().map(({ attributes, events, status }) => [attributes, events, status])),
  };
}

describe('telemetry', () => {
  it('nests spans for runs, model requests, calls and decisions, with no arguments', async () => {
    const { tracer, named, paths, recorded } = tracing();
    const usage = { inputTokens: 7, outputTokens: 3, totalTokens: 10 };
    const model = {
      ...scriptedModel([{ toolCalls: [refundOf(250, 'ORDER')], usage }, {}]),
      provider: 'google.generative-ai',
      modelId: 'm',
    };
    const runtime = desk().deploy({ handler: () => tracer.startSpan('bank').end() }, { model, telemetry: { tracer } });
    const { sessionId, approvals } = await runtime.run({ input: 'Refund ORDER.', principal: clerk });
    await runtime.approvals.approve(approvals[0].id, { by: manager });
    await runtime.resume(sessionId);
    expect(paths()).toEqual([
      'invoke_agent > chat m',
      'invoke_agent > check_call',
      'invoke_agent',
      'decide_approval refund',
      'invoke_agent > check_call',
      'invoke_agent > execute_tool refund > bank',
      'invoke_agent > execute_tool refund',
      'invoke_agent > chat m',
      'invoke_agent',
    ]);
    expect(named('chat m').kind).toBe(SpanKind.CLIENT);
    expect(named('chat m').attributes).toEqual(
      expect.objectContaining({
        'gen_ai.provider.name': 'gcp.gemini',
        'gen_ai.usage.input_tokens': 7,
        'gen_ai.conversation.id': sessionId,
      }),
    );
    expect(named('execute_tool refund').attributes['countersign.approval.id']).toBe(approvals[0].id);
    expect(recorded()).not.toContain('ORDER');
  });

  it('records arguments when asked, with sensitive fields hidden', async () => {
    const { tracer, named } = tracing();
    await desk()
      .deploy({ sensitive: ['order'] }, { telemetry: { tracer, recordArguments: true } })
      .call(refundOf(5));
    expect(named('execute_tool refund').attributes['gen_ai.tool.call.arguments']).toBe(
      '{"order":"[hidden]","amount":5}',
    );
  });

  it('marks failures by their code, and never records a message', async () => {
    const { tracer, named, recorded } = tracing();
    const fail = () => Promise.reject(new Error('hunter2'));
    const model = scriptedModel([{ toolCalls: [refundOf('lots'), refundOf(5)] }, fail]);
    await expect(
      desk().deploy({ handler: fail }, { model, telemetry: { tracer } }).run({ input: 'Go.' }),
    ).rejects.toThrow('hunter2');
    const failures = ['check_call', 'execute_tool refund', 'invoke_agent']
      .map(named)
      .map(({ status, attributes }) => [status.code, attributes['error.type']]);
    expect(failures).toEqual(
      ['invalid_arguments', 'tool_failed', 'model_failed'].map((code) => [SpanStatusCode.ERROR, code]),
    );
    expect(recorded()).not.toContain('hunter2');
  });
});
