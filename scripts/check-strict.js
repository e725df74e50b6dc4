// Sends a folder of MCP tool definitions (one JSON file each) through OpenAI's strict mode, and checks the result
// with OpenAI's own SDK. Usage: node scripts/check-strict.js FOLDER [LEAST_STRICT]
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { defineTool, toolDefinitions } from '@countersign/core';
import { providerProblems, resolveLocalRef } from '@countersign/core/internal';
import { toStrictJsonSchema } from 'openai/lib/transform';

/** The path of every property, at any depth. */
function fieldsOf(schema, root = schema, path = '', outer = []) {
  if (typeof schema !== 'object' || schema === null || outer.includes(schema)) return [];
  const within = (inner, innerPath) => fieldsOf(inner, root, innerPath, [...outer, schema]);
  const branches = [resolveLocalRef(root, schema.$ref), schema.allOf, schema.anyOf, schema.oneOf].flat();
  return [
    ...branches.flatMap((branch) => within(branch, path)),
    ...[schema.items, schema.prefixItems].flat().flatMap((item) => within(item, `${path}[]`)),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, inner]) => {
      return [`${path}.${name}`, ...within(inner, `${path}.${name}`)];
    }),
  ];
}

function objection(schema) {
  try {
    return isDeepStrictEqual(toStrictJsonSchema(schema), schema) ? undefined : 'toStrictJsonSchema changes it';
  } catch (error) {
    return error.message;
  }
}

function check(file) {
  const { name, description, inputSchema } = JSON.parse(readFileSync(file, 'utf8'));
  const specs = [defineTool({ name, description, inputSchema })];
  const { parameters, strict } = toolDefinitions(specs, 'openai-strict')[0].function;
  const sent = new Set(fieldsOf(parameters));
  const lost = fieldsOf(inputSchema).filter((field) => !sent.has(field));
  const refused = strict ? objection(parameters) : undefined;
  for (const { message } of providerProblems(specs, 'openai-strict')) console.log(`${name}: ${message}`);
  if (refused) console.error(`${name}: FAILS: ${refused}`);
  if (lost.length > 0) console.error(`${name}: LOSES ${lost.join(', ')}`);
  return { strict, passes: strict && !refused, loses: lost.length > 0 };
}

const [folder, least = '1'] = process.argv.slice(2);
if (!folder || !/^\d+$/.test(least)) {
  console.error('Usage: node scripts/check-strict.js FOLDER [LEAST_STRICT]');
  process.exit(2);
}

const results = readdirSync(folder)
  .filter((name) => /\.(json|snap)$/.test(name))
  .map((name) => {
    try {
      return check(join(folder, name));
    } catch (error) {
      console.error(`${name}: ${error.message}`);
      return process.exit(1);
    }
  });
const count = (key) => results.filter((result) => result[key]).length;
console.log(
  `${results.length} tools: ${count('strict')} go out strict, ${count('passes')} of them pass toStrictJsonSchema ` +
    `unchanged, ${results.length - count('strict')} go out non-strict, ${count('loses')} lose a field.`,
);
if (count('passes') < Math.max(count('strict'), Number(least)) || count('loses') > 0) process.exitCode = 1;
