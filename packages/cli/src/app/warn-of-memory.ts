import type { ToolRuntime } from '@countersign/loop';
import { hostOf } from '@countersign/loop/internal';
import type { Terminal } from '../terminal/terminal.js';

export function warnOfMemory(runtime: ToolRuntime, terminal: Terminal, consequence: string): void {
  if (!hostOf(runtime).isInMemory) return;
  const fix = 'Give the app store: sqliteStore(path) or postgresStore(url).';
  terminal.say('warning', `The app uses the memory store, so ${consequence}. ${fix}`);
}

/** For a command that reads what another process has stored. */
export async function openStored(from: { open(): Promise<ToolRuntime>; terminal: Terminal }): Promise<ToolRuntime> {
  const runtime = await from.open();
  warnOfMemory(runtime, from.terminal, 'nothing from another process is here');
  return runtime;
}
