import type { ToolRuntime } from '@countersign/loop';

/** Prints each tool's schema, and the outcome of each call that the command line lists. */
export async function report(runtime: Pick<ToolRuntime, 'call' | 'tools'>): Promise<void> {
  const principal = { id: 'sam' };
  const outcomes = [];
  for (const [name, args] of JSON.parse(process.argv[2]!) as [string, object][]) {
    const result = await runtime.call({ name, arguments: JSON.stringify(args), principal });
    outcomes.push(result.status === 'ok' ? result.value : result.content);
  }
  const tools = await runtime.tools({ principal });
  const schemas = Object.fromEntries(tools.map(({ name, inputSchema }) => [name, inputSchema]));
  console.log(JSON.stringify({ schemas, outcomes }));
}
