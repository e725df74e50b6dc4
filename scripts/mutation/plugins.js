import { uptime } from 'node:process';
import { commonTokens, declareClassPlugin, declareValuePlugin, PluginKind } from '@stryker-mutator/api/plugin';
import { determineHitLimitReached, TestStatus } from '@stryker-mutator/api/test-runner';
import { loadTests, TEST_TIMEOUT_MS } from './load-tests.js';

/**
 * Loads the tests once, switches mutants on in place, and stops at the first test that fails. Stryker's own runner for
 * jest can do none of these: it loads every module again for each test file of each mutant, which takes seconds.
 */
class ResidentRunner {
  static inject = [commonTokens.options];
  /** What the instrumented code reads and writes. */
  #shared = (globalThis.__stryker__ ??= {});
  #paths;
  #tests;
  /** By test, when it last noticed a mutant. Neighbouring mutants tend to fail the same tests. */
  #lastKills = new Map();
  #runs = 0;

  constructor({ resident }) {
    this.#paths = resident.tests;
  }

  capabilities() {
    return { reloadEnvironment: false };
  }

  async init() {
    this.#tests = await loadTests(this.#paths);
  }

  async dryRun() {
    const tests = [];
    for (const [id, { name, run }] of this.#tests) {
      const began = performance.now();
      this.#shared.currentTestId = id;
      const failureMessage = await run();
      const status = failureMessage === undefined ? TestStatus.Success : TestStatus.Failed;
      tests.push({ id, name, status, failureMessage, timeSpentMs: performance.now() - began });
    }
    this.#shared.currentTestId = undefined;
    return { status: 'complete', tests, mutantCoverage: this.#shared.mutantCoverage ?? { static: {}, perTest: {} } };
  }

  async mutantRun({ activeMutant, testFilter = [...this.#tests.keys()], hitLimit }) {
    const recency = (id) => this.#lastKills.get(id) ?? 0;
    Object.assign(this.#shared, { hitCount: 0, hitLimit });
    let nrOfTests = 0;
    for (const id of testFilter.toSorted((a, b) => recency(b) - recency(a))) {
      const { name, run } = this.#tests.get(id);
      nrOfTests++;
      const failureMessage = await this.#withMutant(activeMutant.id, run);
      const looped = determineHitLimitReached(this.#shared.hitCount, hitLimit);
      if (looped) return looped;
      if (failureMessage === undefined) continue;
      // An earlier mutant may have left this process broken. Throwing has Stryker try again in a new one.
      if ((await run()) !== undefined) throw new Error(`"${name}" fails with no mutant too.`);
      this.#lastKills.set(id, ++this.#runs);
      return { status: 'killed', killedBy: [id], failureMessage, nrOfTests };
    }
    return { status: 'survived', nrOfTests };
  }

  /** An endless loop of promises starves the test's timer, so the mutated code itself is made to throw in time. */
  async #withMutant(id, run) {
    const deadline = uptime() + TEST_TIMEOUT_MS / 1000;
    const get = () => {
      if (uptime() > deadline) throw new Error('This test has run for too long.');
      return id;
    };
    Object.defineProperty(this.#shared, 'activeMutant', { get, configurable: true });
    try {
      return await run();
    } finally {
      delete this.#shared.activeMutant;
    }
  }
}

function textOf({ node }) {
  if (node.type === 'TemplateLiteral') return node.quasis.map(({ value }) => value.raw).join('');
  return node.type === 'StringLiteral' ? node.value : '';
}

export const strykerPlugins = [
  declareClassPlugin(PluginKind.TestRunner, 'resident', ResidentRunner),
  declareValuePlugin(PluginKind.Ignore, 'messages', {
    shouldIgnore: (path) => (textOf(path).includes(' ') ? 'Text with a space in it is a message.' : undefined),
  }),
];

export const strykerValidationSchema = { properties: { resident: { type: 'object' } } };
