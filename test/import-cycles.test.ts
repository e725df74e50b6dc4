// A linter that sees no imports passes everything, so this shows that `npm run lint:cycles` can fail.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, it } from '@jest/globals';

const root = fileURLToPath(new URL('..', import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'countersign-cycles-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** How b.ts imports a.ts, which imports b.ts. */
const IMPORTS = {
  value: "import { a } from '../a.js'; a();",
  type: "import type { A } from '../a.js'; export type C = A;",
  'inline-type': "export type C = import('../a.js').A;",
  're-export': "export type { A } from '../a.js';",
  dynamic: "export const load = () => import('../a.js');",
  none: '',
};

function write(path: string, text: string): void {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}

it('refuses a cycle through any kind of import, and no package without one', () => {
  for (const file of ['package.json', '.dependency-cruiser.js']) copyFileSync(join(root, file), join(folder, file));
  for (const [kind, code] of Object.entries(IMPORTS)) {
    write(`packages/${kind}/src/a.ts`, "import type { B } from './inner/b.js'; export type A = B;");
    write(`packages/${kind}/src/inner/b.ts`, `${code} export type B = 1;`);
  }
  const env = { ...process.env, PATH: join(root, 'node_modules/.bin') + delimiter + process.env.PATH };
  const { status, stdout } = spawnSync('npm', ['run', '-s', 'lint:cycles'], { cwd: folder, env, encoding: 'utf8' });
  const refused = Object.keys(IMPORTS).filter((kind) => stdout.includes(`packages/${kind}/`));
  expect(refused).toEqual(['value', 'type', 'inline-type', 're-export', 'dynamic']);
  expect(status).toBeGreaterThan(0);
}, 60_000);
