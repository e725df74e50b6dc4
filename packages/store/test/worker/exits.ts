import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** Runs a worker on the built packages in a process of its own, which closes its runtime and must then end unaided. */
export function runAndClose(
  store: 'sqliteStore' | 'postgresStore',
  place: string,
): Promise<{ stdout: string; stderr: string }> {
  const program = `
    import { createRuntime } from '@countersign/loop';
    import { postgresStore, sqliteStore, startWorker } from '@countersign/store';
    const model = { generate: async () => (answer(), { parts: [{ type: 'text', text: 'Hi.' }], finishReason: 'stop' }) };
    let answer;
    const answered = new Promise((resolve) => (answer = resolve));
    const runtime = createRuntime({ model, store: ${store}(process.argv[1]) });
    await startWorker(runtime);
    await runtime.enqueue({ input: 'Hello.' });
    await answered;
    console.log('signal handlers:', process.listenerCount('SIGTERM') + process.listenerCount('SIGINT'));
    await runtime.close();`;
  const cwd = fileURLToPath(new URL('.', import.meta.url));
  return promisify(execFile)(process.execPath, ['--input-type=module', '-e', program, place], { cwd, timeout: 30_000 });
}

export const QUIET_EXIT = { stdout: 'signal handlers: 0\n', stderr: '' };
