// How often find_tools has the right tool in its top five, among all the tools of a Berkeley function-calling file.
// Usage, after `npm run build`: node bench/find-tools.js FILE...   (answers are read from possible_answer/ beside FILE)
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { defineTool } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { catalogTools } from '@countersign/toolkits';

const TOP = 5;
const JSON_TYPES = { dict: 'object', float: 'number', tuple: 'array', any: undefined };

const readLines = (path) =>
  readFileSync(path, 'utf8')
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));

/** The files use Python's names for types, and some keywords of their own. */
function toJsonSchema({ type, description, properties, items, enum: values }) {
  const fields = properties && Object.entries(properties).map(([name, field]) => [name, toJsonSchema(field)]);
  const schema = {
    type: Object.hasOwn(JSON_TYPES, type) ? JSON_TYPES[type] : type,
    description,
    enum: values,
    properties: fields && Object.fromEntries(fields),
    items: items && toJsonSchema(items),
  };
  return JSON.parse(JSON.stringify(schema));
}

/** A runtime has one tool to a name, so the first definition of a repeated name stands for them all. */
function poolTools(questions) {
  const tools = new Map();
  for (const { name, description, parameters } of questions.flatMap((question) => question.function)) {
    if (tools.has(name)) continue;
    tools.set(name, defineTool({ name, description, inputSchema: toJsonSchema(parameters), handler: () => null }));
  }
  return [...tools.values()];
}

async function measure(path) {
  const questions = readLines(path);
  const answers = new Map(
    readLines(join(dirname(path), 'possible_answer', basename(path))).map((line) => [line.id, line.ground_truth]),
  );
  const tools = poolTools(questions);
  const runtime = createRuntime({ tools: [...tools, catalogTools({ tools: { limit: TOP } })] });
  const times = [];
  let first = 0;
  let top = 0;
  for (const { id, question } of questions) {
    const asked = question.flat().filter(({ role }) => role === 'user');
    const query = asked.map(({ content }) => content).join('\n');
    const start = performance.now();
    const result = await runtime.call({ name: 'find_tools', arguments: { query } });
    times.push(performance.now() - start);
    assert.equal(result.status, 'ok', `${id}: ${result.content}`);
    const found = result.value.tools.map(({ name }) => name);
    const wanted = answers.get(id).flatMap(Object.keys);
    if (wanted.every((name) => name === found[0])) first++;
    if (wanted.every((name) => found.includes(name))) top++;
  }
  await runtime.close();
  const share = (count) => `${((100 * count) / questions.length).toFixed(1)}% (${count})`;
  return {
    file: basename(path),
    questions: questions.length,
    tools: tools.length,
    first: share(first),
    'top five': share(top),
    'first call, ms': Math.round(times[0]),
    'median call, ms': Number(times.sort((a, b) => a - b)[times.length >> 1].toFixed(1)),
  };
}

const paths = process.argv.slice(2);
if (paths.length === 0) {
  console.error('Usage: node bench/find-tools.js FILE...');
  process.exit(2);
}
const rows = [];
for (const path of paths) rows.push(await measure(path));
console.table(rows);
