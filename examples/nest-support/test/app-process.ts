import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { RuntimeEvent } from '@countersign/loop';
import Database from 'libsql';

const MAIN = fileURLToPath(new URL('../dist/esm/main.js', import.meta.url));

/** The built app, in a process of its own. Its data lasts from one start to the next. */
export class AppProcess {
  url = '';
  output = '';
  private readonly folder = mkdtempSync(join(tmpdir(), 'countersign-nest-'));
  private child: ChildProcess | undefined;

  async start(env: Record<string, string> = {}): Promise<void> {
    // Nothing is inherited, so that a developer's own key or base URL is never used.
    const child = spawn(process.execPath, [MAIN], {
      env: { PORT: '0', NO_COLOR: '1', COUNTERSIGN_DATA: this.folder, ...env },
    });
    this.child = child;
    this.output = '';
    this.url = await new Promise((resolve, reject) => {
      const collect = (text: string): void => {
        this.output += text;
        const url = /Open (http:\S+)\s/.exec(this.output)?.[1];
        if (url) resolve(url);
      };
      for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', collect);
      child.on('close', () => reject(new Error(`The app did not start.\n${this.output}`)));
    });
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    if (this.child?.kill(signal)) await once(this.child, 'close');
  }

  async remove(): Promise<void> {
    await this.stop('SIGKILL');
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** A GET, or with a body a POST. */
  request(user: string, path: string, body?: object): Promise<Response> {
    return fetch(this.url + path, {
      method: body ? 'POST' : 'GET',
      headers: { cookie: `demo_user=${user}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
  }

  async chat(user: string, message: string): Promise<RuntimeEvent[]> {
    const frames = (await (await this.request(user, '/chat', { message })).text()).trim().split('\n\n');
    return frames.map((frame) => JSON.parse(frame.slice('data: '.length)));
  }

  /** Every tenant's rows, read from the file and not through the app. */
  ledger(): unknown[] {
    const db = new Database(join(this.folder, 'ledger.db'));
    try {
      return db
        .prepare(
          'select tenant, order_id as orderId, cents / 100.0 as amount, issued_by as issuedBy from refunds order by tenant',
        )
        .all()
        .map((row) => ({ ...(row as object) }));
    } finally {
      db.close();
    }
  }
}
