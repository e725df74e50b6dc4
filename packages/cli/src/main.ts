import { constants } from 'node:os';
import { messageOf } from '@countersign/core/internal';
import { appPathOf, loadApp, type App } from './app/load-app.js';
import type { Invocation, Report } from './commands/command.js';
import { classify, EXIT, type ExitCode } from './exit-codes.js';
import { parseCommandLine } from './parse-command-line.js';
import { Terminal } from './terminal/terminal.js';
import { jsonLines } from './terminal/visible.js';

/** Runs one command, closes the app, and ends the process even if the app has left a timer or a socket open. */
export async function main(args: string[], version: string): Promise<never> {
  const terminal = new Terminal();
  const stopping = new AbortController();
  const wantsJson = args.includes('--json');
  let app: App | undefined;
  let hasReported = false;

  function show({ json, lines, exit = EXIT.ok }: Report): ExitCode {
    if (!hasReported) terminal.print(wantsJson ? jsonLines(json) : lines);
    hasReported = true;
    return exit;
  }

  function fail(error: unknown): ExitCode {
    const { code, exit } = classify(error);
    const message = messageOf(error);
    terminal.say('error', message);
    return show({ json: { error: { code, message } }, lines: [], exit });
  }

  async function run(): Promise<ExitCode> {
    const line = parseCommandLine(args);
    if (line.kind === 'version') return show({ json: { version }, lines: [version] });
    if (line.kind === 'help') return show({ json: { help: line.lines.join('\n') }, lines: line.lines });
    const { command, operands, values } = line;
    // Its stdout belongs to the protocol, even when it fails.
    hasReported = command.name === 'mcp';
    const open: Invocation['open'] = async () => {
      app ??= await loadApp(appPathOf(values));
      stopping.signal.throwIfAborted();
      return app.runtime;
    };
    const report = await command.run({ operands, values, terminal, signal: stopping.signal, open });
    return report ? show(report) : EXIT.ok;
  }

  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => {
      // With no app there is nothing to close, and a second signal will not wait for it.
      if (!app || stopping.signal.aborted) process.exit(128 + constants.signals[signal]);
      stopping.abort();
    });
  }
  const unlessBroken = watchProcess();
  const code = await unlessBroken(run()).catch(fail);
  const closed = await unlessBroken(Promise.resolve(app?.close())).then(() => EXIT.ok, fail);
  const lost = await terminal.flush();
  if (lost) terminal.say('error', `The output could not be written: ${lost.message}`);
  return process.exit(code || closed || (lost ? EXIT.failed : EXIT.ok));
}

/** Node would print an uncaught exception raw, and end in silence on a promise that nothing is left to settle. */
function watchProcess(): <T>(work: Promise<T>) => Promise<T> {
  let interrupt: (error: unknown) => void = () => {};
  process.on('uncaughtException', (error) => interrupt(error));
  process.on('beforeExit', () => interrupt(new Error('The app waits for a promise that nothing will settle.')));
  return (work) =>
    new Promise((resolve, reject) => {
      interrupt = reject;
      work.then(resolve, reject);
    });
}
