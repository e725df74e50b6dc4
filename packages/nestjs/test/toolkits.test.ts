import { afterEach, describe, expect, it } from '@jest/globals';
import { defineTool, defineToolkit } from '@countersign/core';
import { scriptedModel } from '@countersign/loop/testing';
import { CountersignModule, ToolRuntime } from '@countersign/nestjs';
import { localSandbox } from '@countersign/sandbox';
import { agentTools } from '@countersign/toolkits';
import { APP_GUARD } from '@nestjs/core';
import { Test } from '@nestjs/testing';

let app;
afterEach(() => app?.close());

async function start(options, more = []) {
  const staffOnly = { canActivate: (context) => context.switchToHttp().getRequest().user?.id === 'staff' };
  const providers = [{ provide: APP_GUARD, useValue: staffOnly }, ...more];
  app = await Test.createTestingModule({ imports: [CountersignModule.forRoot(options)], providers }).compile();
  return (await app.init()).get(ToolRuntime);
}

describe('toolkits and sandboxes in Nest', () => {
  it("keeps a toolkit's hooks, and tells it the agents", async () => {
    const echo = defineTool({ name: 'echo', inputSchema: { text: String }, handler: ({ text }) => text });
    const loud = defineToolkit({ tools: [echo], presentResult: ({ text }) => text.toUpperCase() });
    const toolCalls = [
      { name: 'echo', arguments: { text: 'hi' } },
      { name: 'delegate', arguments: { agent: 'helper', task: 'Help.' } },
    ];
    const agents = { helper: { model: scriptedModel([{ text: 'Helped.' }]) } };
    const runtime = await start({ tools: [loud, agentTools()], agents, model: scriptedModel([{ toolCalls }, {}]) });
    const { calls } = await runtime.run({ input: 'Go.', principal: { id: 'staff' } });
    expect(calls.map(({ content }) => content)).toEqual(['HI', 'Helped.']);
  });

  it('finds toolkits and defined tools that are the values of providers, each once', async () => {
    const named = (name, approval?) => defineTool({ name, inputSchema: {}, approval, handler: () => name });
    const unbound = defineTool({ name: 'unbound', inputSchema: {} });
    const answersAnything = new Proxy(
      {},
      { get: (_, key) => (typeof key === 'symbol' ? () => [named('ghost')] : undefined) },
    );
    const runtime = await start({ tools: [named('stricter', 'always')] }, [
      { provide: 'value', useValue: named('value') },
      { provide: 'kit', useFactory: async () => defineToolkit({ tools: [named('in_kit')] }) },
      { provide: 'list', useFactory: () => [named('in_list')] },
      { provide: 'laxer', useValue: named('stricter') },
      { provide: 'unbound', useValue: unbound },
      { provide: 'proxy', useValue: answersAnything },
    ]);
    const principal = { id: 'staff' };
    expect((await runtime.tools({ principal })).map(({ name }) => name).sort()).toEqual([
      'in_kit',
      'in_list',
      'stricter',
      'value',
    ]);
    expect((await runtime.call({ name: 'stricter', principal })).status).toBe('waiting');
    expect((await runtime.call({ name: 'value', principal: { id: 'guest' } })).status).toBe('denied');
  });

  it("puts a sandbox's tools behind the global guards", async () => {
    const runtime = await start({ sandboxes: { local: localSandbox() } });
    const results = [];
    for (const id of ['staff', 'guest']) {
      const { status, sessionId } = await runtime.call({ name: 'list_files', sandbox: 'local', principal: { id } });
      await (await runtime.session(sessionId)).requireSandbox().destroy();
      results.push(status);
    }
    expect(results).toEqual(['ok', 'denied']);
  });
});
