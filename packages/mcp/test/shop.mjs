/** Shared by the tests, which run the sources, and the stdio process, which runs the build. */
export function shopOptions(defineTool, record) {
  const paying =
    (name) =>
    ({ amount }) => (record(`${name} ${amount}`), { paid: amount });
  const money = { inputSchema: { amount: Number }, outputSchema: { paid: Number } };
  const tools = [
    {
      name: 'stock',
      description: 'Counts.',
      inputSchema: { count: Number },
      readOnly: true,
      handler: ({ count }) => ({ count }),
    },
    { name: 'sizes', outputSchema: { type: 'array', items: { type: 'number' } }, handler: () => [1, 2] },
    { name: 'buy', ...money, approval: 'always', handler: paying('buy') },
    {
      name: 'refund',
      ...money,
      approval: { when: ({ amount }) => amount > 100, approvers: ['manager'] },
      handler: paying('refund'),
    },
    { name: 'payroll', handler: () => record('payroll') },
    {
      name: 'count',
      handler(_input, ctx) {
        ctx.progress('one');
        ctx.progress({ progress: 5, total: 5 });
        return 'counted';
      },
    },
    {
      name: 'hang',
      handler: (_input, ctx) =>
        new Promise((resolve) => {
          ctx.signal.addEventListener('abort', () => resolve(record('aborted')));
          ctx.progress('started');
        }),
    },
  ];
  return {
    tools: tools.map((tool) => defineTool({ inputSchema: {}, ...tool })),
    authorize: (tool, { principal }) => tool.name !== 'payroll' || principal?.roles?.includes('manager') === true,
  };
}
