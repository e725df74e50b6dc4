// Runs jest's test files in plain Node, through jest-circus, so that each test can be run alone and again.
import { AsyncLocalStorage } from 'node:async_hooks';
import { readdirSync, statSync } from 'node:fs';
import { register } from 'node:module';
import { pathToFileURL } from 'node:url';
import { getState, resetState, run, setState } from 'jest-circus';
import { LEFT_OUT } from './parts.js';

/** Many mutants make a test wait for ever, and each costs this much. */
export const TEST_TIMEOUT_MS = 4000;

/** Each storage that has been used slows every later promise until it is disabled, and each Nest app makes one. */
const usedStorages = new Set();

function noteUsedStorages() {
  const { run: runInStorage } = AsyncLocalStorage.prototype;
  AsyncLocalStorage.prototype.run = function (...args) {
    usedStorages.add(this);
    return runInStorage.apply(this, args);
  };
}

const isLeftOut = (name) => LEFT_OUT.some((pattern) => pattern.test(name));

function filesAt(path) {
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true }).filter((name) => name.endsWith('.test.ts'));
  return names.sort().map((name) => `${path}/${name}`);
}

/** Each test under a block, as the list of its describe blocks and then itself. */
function pathsUnder(node) {
  return node.type === 'test' ? [[node]] : node.children.flatMap(pathsUnder).map((path) => [node, ...path]);
}

async function runAlone(state, path) {
  const test = path.at(-1);
  for (const [i, block] of path.slice(0, -1).entries()) block.children = [path[i + 1]];
  test.errors = [];
  setState({ ...state, testTimeout: TEST_TIMEOUT_MS, unhandledErrors: [] });
  const { testResults, unhandledErrors } = await run();
  for (const storage of usedStorages) storage.disable();
  usedStorages.clear();
  return [...testResults[0].errors, ...unhandledErrors][0];
}

/** By id, each test's `name`, and a `run` that gives the text of its failure or nothing. Ids agree across processes. */
export async function loadTests(paths) {
  register('./module-hooks.js', import.meta.url, { data: pathToFileURL(`${process.cwd()}/`).href });
  process.env.NODE_ENV = 'test';
  noteUsedStorages();
  const tests = new Map();
  for (const file of paths.flatMap(filesAt).filter((one) => !isLeftOut(one))) {
    resetState();
    await import(`${pathToFileURL(file).href}?for=${encodeURIComponent(file)}`);
    const state = getState();
    for (const path of pathsUnder(state.rootDescribeBlock)) {
      const name = [file, ...path.slice(1).map((node) => node.name)].join(' ');
      if (!isLeftOut(name)) tests.set(String(tests.size + 1), { name, run: () => runAlone(state, path) });
    }
  }
  return tests;
}
