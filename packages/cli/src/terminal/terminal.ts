import { AsyncLocalStorage } from 'node:async_hooks';
import { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { quoted } from './layout.js';
import { visible, visibleJson } from './visible.js';

type Write = (text: string, done?: () => void) => void;

/** The only way to the process's output. Whatever else writes there is sent to stderr, escaped and marked. */
export class Terminal {
  readonly #out = writerOf(process.stdout);
  readonly #err = writerOf(process.stderr);
  #failure: Error | undefined;

  constructor() {
    // A reader that leaves early, as `head` does, must not end the process in the middle of a call.
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') this.#failure ??= error;
    });
    process.stderr.on('error', () => {});
    for (const stream of [process.stdout, process.stderr]) this.#divert(stream);
  }

  /** Each item is one line, whatever it holds. */
  print(lines: readonly string[]): void {
    this.#out(joined(lines));
  }

  say(label: 'error' | 'warning', message: string): void {
    const [first, ...rest] = message.split('\n');
    this.#err(joined([`${label}: ${first}`, ...quoted(rest.join('\n'))]));
  }

  /**
   * While `start` runs, it alone finds the real output at `process.stdout`, to keep for a protocol of JSON lines. An
   * app's timer that fires meanwhile is still diverted.
   */
  async lendStdout<T>(start: () => Promise<T>): Promise<T> {
    const lent = new Writable({ write: (chunk: Buffer, _, done) => this.#out(visibleJson(chunk.toString()), done) });
    const borrower = new AsyncLocalStorage<Writable>();
    const { stdout } = process;
    const original = Object.getOwnPropertyDescriptor(process, 'stdout')!;
    Object.defineProperty(process, 'stdout', { configurable: true, get: () => borrower.getStore() ?? stdout });
    try {
      return await borrower.run(lent, start);
    } finally {
      Object.defineProperty(process, 'stdout', original);
      borrower.disable();
    }
  }

  /** Waits until the output has left the process, and gives the error if it was lost. */
  async flush(): Promise<Error | undefined> {
    await Promise.all([this.#out, this.#err].map((write) => new Promise<void>((resolve) => write('', resolve))));
    await new Promise(setImmediate);
    return this.#failure;
  }

  // An app logs its arguments, and its exceptions quote them, so its output is a model's text too.
  #divert(stream: NodeJS.WriteStream): void {
    const decoder = new StringDecoder();
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      const text = stripVTControlCharacters(typeof chunk === 'string' ? chunk : decoder.write(Buffer.from(chunk)));
      const lines = text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
      const done = rest.find((argument) => typeof argument === 'function') as (() => void) | undefined;
      this.#err(joined(lines.map((line) => `app | ${line}`)), done);
      return true;
    };
  }
}

const joined = (lines: readonly string[]): string => lines.map((line) => `${visible(line)}\n`).join('');

function writerOf(stream: NodeJS.WriteStream): Write {
  const write = stream.write.bind(stream);
  return (text, done) => void write(text, () => done?.());
}
