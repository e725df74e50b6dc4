import { describe, expect, it } from '@jest/globals';
import { defineTool, defineToolkit, ToolNameConflictError } from '@countersign/core';
import { createRuntime, memoryStore } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { catalogTools } from '@countersign/toolkits';

const tool = (name, description = '', more = {}) =>
  defineTool({ name, description, inputSchema: {}, handler: () => name, ...more });
const find = (query) => ({ name: 'find_tools', arguments: { query } });
const turn = (...toolCalls) => ({ toolCalls });
const done = { text: 'Done.' };
const sent = (model) => model.requests.map(({ tools }) => tools.map(({ name }) => name));
const many = (count) => Array.from({ length: count }, (_, i) => tool(`report_${i}`, `Print report ${i}.`));
const desk = [tool('issue_refund', 'Pay an order back.'), tool('getWeather', 'The forecast.'), tool('clock')];

async function search(runtime, query, principal?) {
  const { value } = await runtime.call({ ...find(query), principal });
  return value.tools.map(({ name }) => name);
}

describe('find_tools matches', () => {
  const runtime = createRuntime({
    tools: [
      ...desk,
      tool('crm.contacts.merge'),
      tool('parseHTTPHeader'),
      tool('open_issue', 'On GitHub.'),
      tool('the'),
      tool('t1', '查询城市的天气预报'),
      tool('t2', '注文をキャンセルします'),
      tool('t3', 'Отправить письмо клиенту'),
      tool('t4', 'Réserver un hôtel'),
      tool('t5', 'ตรวจสอบยอดเงินในบัญชี'),
      tool('t6', '배송을 조회합니다'),
      tool('t7', 'मौसम की जानकारी'),
      tool('t8', '', {
        inputSchema: {
          type: 'object',
          properties: { legs: { type: 'array', items: { properties: { cabinClass: { enum: ['economy'] } } } } },
        },
      }),
      catalogTools({ tools: true }),
    ],
  });

  it.each([
    ['snake_case', 'refund', 'issue_refund'],
    ['camelCase', 'weather', 'getWeather'],
    ['a dotted name', 'contacts', 'crm.contacts.merge'],
    ['an acronym in a name', 'http', 'parseHTTPHeader'],
    ['a word with a capital inside', 'github', 'open_issue'],
    ['another form of a word', 'merging', 'crm.contacts.merge'],
    ['a misspelling', 'forcast', 'getWeather'],
    ['an exact name, though it is a stop word', 'the', 'the'],
    ['Chinese', '北京明天天气怎么样', 't1'],
    ['Japanese', 'キャンセルしたい', 't2'],
    ['Russian', 'ПИСЬМО', 't3'],
    ['a word without its accents', 'hotel', 't4'],
    ['Thai', 'ยอดเงิน', 't5'],
    ['Korean', '배송 조회', 't6'],
    ['Hindi', 'मौसम', 't7'],
    ['a nested parameter', 'cabin', 't8'],
    ['an allowed value', 'economy', 't8'],
  ])('%s', async (_, query, name) => {
    expect((await search(runtime, query))[0]).toBe(name);
  });

  it.each(['zzzz', '*', '.*(', ' ', '__proto__ constructor', 'x'.repeat(2000)])(
    'nothing for query %#',
    async (query) => {
      expect((await runtime.call(find(query))).value).toEqual({
        tools: [],
        hint: expect.stringContaining('other words'),
      });
    },
  );
});

describe('find_tools and callers', () => {
  it('never shows a caller a tool that an earlier caller was allowed', async () => {
    const runtime = createRuntime({
      tools: [tool('salary_read'), tool('salary_raise'), catalogTools({ tools: { limit: 1 } })],
      authorize: ({ name }, { principal }) => name === 'find_tools' || name === principal.id,
    });
    for (const id of ['salary_read', 'salary_raise', 'salary_read']) {
      expect(await search(runtime, 'salary', { id })).toEqual([id]);
    }
    expect(await search(runtime, 'salary_raise', { id: 'guest' })).toEqual([]);
  });

  it('keeps apart the tools of two runtimes that share the toolkit', async () => {
    const catalog = catalogTools({ tools: true });
    const [first, second] = ['Apples.', 'Pears.'].map((text) => createRuntime({ tools: [tool('buy', text), catalog] }));
    expect(await search(first, 'apples')).toEqual(['buy']);
    expect(await search(second, 'apples')).toEqual([]);
  });
});

describe('the tools that the model is sent', () => {
  async function run(replies, { tools = desk, catalog = true, ...options } = {}) {
    const model = scriptedModel([...replies, done]);
    const runtime = createRuntime({ tools: [...tools, catalogTools({ tools: catalog })], model, ...options });
    return { result: await runtime.run({ input: 'Go.' }), model, runtime };
  }

  it('are a few of 1,000, and a found one runs', async () => {
    const { model, result } = await run([turn(find('refund')), turn({ name: 'issue_refund' })], {
      tools: [...many(997), ...desk],
      catalog: { always: ['clock'] },
    });
    const loaded = ['issue_refund', 'clock', 'find_tools'];
    expect(sent(model)).toEqual([['clock', 'find_tools'], loaded, loaded]);
    expect(result.calls.map(({ status }) => status)).toEqual(['ok', 'ok']);
    expect(model.requests[2].tools).toBe(model.requests[1].tools);
  });

  it('include the matches of every parallel search', async () => {
    const { model } = await run([turn(find('refund'), find('weather'), find('clock'))]);
    expect(sent(model)[1]).toEqual(['issue_refund', 'getWeather', 'clock', 'find_tools']);
  });

  it('include the best match of each, when parallel searches find more than the bound', async () => {
    const names = Array.from({ length: 20 }, (_, i) => `report_${i + 50}`);
    const { model } = await run([turn(...names.map(find))], { tools: many(100) });
    expect(sent(model)[1]).toEqual(expect.arrayContaining(names));
  });

  it('are the latest matches, and the state does not grow with the searches', async () => {
    const searches = Array.from({ length: 12 }, (_, i) => turn(find(`report_${i}`)));
    const keys = tool('keys', '', { handler: (_, ctx) => Object.keys(ctx.state) });
    const { model, result } = await run([...searches, turn({ name: 'keys' })], {
      tools: [...many(12), keys],
      catalog: { limit: 1 },
    });
    expect(sent(model).at(-1)).toEqual([...[4, 5, 6, 7, 8, 9, 10, 11].map((i) => `report_${i}`), 'find_tools']);
    expect(result.calls.at(-1).value).toEqual(Array(8).fill(expect.stringMatching(/^countersign\./)));
  });

  it('stay loaded for the session in another runtime, and for no other session', async () => {
    const store = memoryStore();
    const { result } = await run([turn(find('refund'))], { store });
    const model = scriptedModel([done, done]);
    const next = createRuntime({ tools: [...desk, catalogTools({ tools: true })], model, store });
    await next.run({ input: 'Again.', sessionId: result.sessionId });
    await next.run({ input: 'New.' });
    expect(sent(model)).toEqual([['issue_refund', 'find_tools'], ['find_tools']]);
  });

  it('leave out a loaded or pinned tool that is no longer allowed', async () => {
    let isAllowed = true;
    const { model, runtime, result } = await run([turn(find('refund')), done], {
      catalog: { always: ['clock'] },
      authorize: ({ name }) => isAllowed || name === 'find_tools',
    });
    isAllowed = false;
    await runtime.run({ input: 'Again.', sessionId: result.sessionId });
    expect(sent(model).slice(1)).toEqual([['issue_refund', 'clock', 'find_tools'], ['find_tools']]);
  });

  it('are all of them for a caller who may not search', async () => {
    const { model } = await run([], { authorize: ({ name }) => name !== 'find_tools' });
    expect(sent(model)).toEqual([['issue_refund', 'getWeather', 'clock']]);
  });

  it('are narrowed by every toolkit in turn, and none can add one', async () => {
    const selectTools = (tools) => [...tools.filter(({ name }) => name !== 'clock'), tool('invented')];
    const { model } = await run([turn(find('refund'))], {
      tools: [...desk, defineToolkit({ tools: [tool('other')], selectTools })],
      catalog: { always: ['clock', 'invented'] },
    });
    expect(sent(model)).toEqual([['find_tools'], ['issue_refund', 'find_tools']]);
  });

  it('are none, and the run fails, when a selectTools hook throws', async () => {
    const selectTools = () => {
      throw new Error('No selection.');
    };
    const model = scriptedModel([done]);
    const runtime = createRuntime({ tools: [defineToolkit({ tools: desk, selectTools })], model });
    await expect(runtime.run({ input: 'Go.' })).rejects.toThrow('No selection.');
    expect(model.requests).toEqual([]);
  });

  it("are searched and narrowed within the agent's own", async () => {
    const agents = {
      billing: { description: 'Bills.', tools: ['issue_refund', 'find_tools'] },
      timer: { description: 'Times.', tools: ['clock'] },
    };
    const model = scriptedModel([turn(find('refund weather')), done, done]);
    const runtime = createRuntime({ tools: [...desk, catalogTools({ tools: true })], model, agents });
    const { calls } = await runtime.run({ input: 'Go.', agent: 'billing' });
    await runtime.run({ input: 'Go.', agent: 'timer' });
    expect(calls[0].content).not.toContain('getWeather');
    expect(sent(model)).toEqual([['find_tools'], ['issue_refund', 'find_tools'], ['clock']]);
  });
});

describe('catalogTools', () => {
  it.each([
    [undefined, 'nothing to search'],
    [{ tools: false }, 'nothing to search'],
    [{ tool: true }, 'no option "tool"'],
    [{ tools: { limit: 0 } }, 'from 1 to 50'],
    [{ tools: { always: 'clock' } }, 'list of tool names'],
    [{ tools: true, notes: { orders: 'Sales.' } }, 'give sqlite or postgres too'],
    [{ sqlite: 'a.db', notes: { orders: { total: 'Cents.' } } }, '{ note, columns }'],
    [{ sqlite: 'a.db', postgres: 'postgres://127.0.0.1/a' }, 'not both'],
  ])('refuses %j', (options, message) => {
    expect(() => catalogTools(options as never)).toThrow(message);
  });

  it("conflicts with an app's tool of the same name", () => {
    expect(() => createRuntime({ tools: [tool('find_tools'), catalogTools({ tools: true })] })).toThrow(
      ToolNameConflictError,
    );
  });
});
