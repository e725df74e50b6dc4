// Copies client/ into embedded.ts, so that the package reads no file at run time and survives a bundler.
// With --check it changes nothing, and fails if the copy is stale.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const COMMAND = 'node packages/inbox/src/page/embed.js';
const client = join(dirname(process.argv[1]), 'client');
const target = join(client, '../embedded.ts');
const read = (path) => readFileSync(path, 'utf8').replaceAll('\r\n', '\n');

const text = [
  `// Generated from client/ by \`${COMMAND}\`. Do not edit.`,
  '// prettier-ignore',
  'export const FILES: Readonly<Record<string, string>> = {',
  ...readdirSync(client)
    .filter((name) => /^[a-z-]+\.(html|js|css|svg)$/.test(name))
    .sort()
    .map((name) => `  '${name}': ${JSON.stringify(read(join(client, name)))},`),
  '};\n',
].join('\n');

if (!process.argv.includes('--check')) writeFileSync(target, text);
else if (read(target) !== text) {
  console.error(`embedded.ts differs from client/. Run: ${COMMAND}`);
  process.exitCode = 1;
}
