// A temporary PostgreSQL on loopback. Unlike the tests' server, it waits for the disk at every commit.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

const DEBIAN_FOLDER = '/usr/lib/postgresql';

function findBinaries() {
  const versions = existsSync(DEBIAN_FOLDER) ? readdirSync(DEBIAN_FOLDER) : [];
  return [
    ...versions.sort((a, b) => b - a).map((version) => join(DEBIAN_FOLDER, version, 'bin')),
    ...(process.env.PATH ?? '').split(delimiter),
  ].find((folder) => ['initdb', 'pg_ctl', 'postgres'].every((name) => existsSync(join(folder, name))));
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Gives nothing where PostgreSQL is not installed. */
export async function startPostgres() {
  const bin = findBinaries();
  if (!bin) return undefined;
  const folder = mkdtempSync(join(tmpdir(), 'countersign-bench-'));
  const user = unprivilegedUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const as = { ...user, cwd: folder };
  const run = (program, ...args) => execFileSync(join(bin, program), args, { ...as, encoding: 'utf8' });

  // It waits for its input to close, so it also cleans up after a benchmark that fails or is interrupted.
  const script = 'read _; "$0" -D data -m immediate stop; rm -rf "$1"';
  const cleaner = spawn('sh', ['-c', script, join(bin, 'pg_ctl'), folder], {
    ...as,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const cleaned = once(cleaner, 'exit');

  run('initdb', '-D', 'data', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync');
  const port = await freePort();
  const settings = `-h 127.0.0.1 -p ${port} -k "" -c fsync=on -c synchronous_commit=on`;
  run('pg_ctl', '-D', 'data', '-l', 'server.log', '-o', settings, '-w', 'start');
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    version: `PostgreSQL ${/\d[\d.]*/.exec(run('postgres', '--version'))}`,
    async stop() {
      cleaner.stdin.end();
      await cleaned;
    },
  };
}
