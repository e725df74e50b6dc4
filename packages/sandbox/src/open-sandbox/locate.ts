import { posix } from 'node:path';
import { ToolError } from '@countersign/core';
import { decodeField, runScript, type Remote } from './script.js';
import { goneError } from './server.js';

interface Entry {
  /** Absolute in the sandbox, with every link followed. */
  readonly path: string;
  /** `blocked`: missing, and below something that is no folder. */
  readonly kind: 'file' | 'directory' | 'other' | 'missing' | 'blocked';
  readonly size: number;
  /** Octal digits read as a decimal number, as the server takes them. A new file gets 644. */
  readonly mode: number;
}

// The dot keeps the shell from dropping line ends that belong to the name. `realpath -m` passes through names that are
// missing or are files, as in `missing/../f` and `file/`, so the system is asked whether it could.
const LOCATE = `
[ -d "$1" ] || { echo gone; exit; }
path=$(realpath -m -- "$1/$2" && echo .) || { echo invalid; exit; }
path=\${path%??}
above=$path
while [ -n "$above" ] && [ ! -e "$above" ] && [ ! -L "$above" ]; do above=\${above%/*}; done
if [ -L "$above" ]; then kind=invalid
elif [ ! -d "$1/$3" ] || { [ -e "$path" ] && [ ! -e "$1/$2" ]; }; then kind=blocked
elif [ -f "$path" ]; then kind=file
elif [ -d "$path" ]; then kind=directory
elif [ -e "$path" ]; then kind=other
elif [ -d "$above/" ]; then kind=missing
else kind=blocked
fi
echo "$kind,"; printf %s "$path" | base64
if [ $kind = file ]; then stat -c ,%s,%a -- "$path"; fi
`;

/** Links can only be followed where they are, so the sandbox resolves the path and the result is checked here. */
export async function locate({ sandbox, home }: Remote, given: string): Promise<Entry> {
  const name = JSON.stringify(given);
  const outside = new ToolError(`The path ${name} is outside the workspace. Give a relative path that stays in it.`);
  const invalid = new ToolError(`The path ${name} cannot be followed. Check its name and its links.`);
  if (posix.isAbsolute(given) || /^(?:\.\/+)*\.\.(?:\/|$)/.test(given)) throw outside;

  const root = `${home}/workspace`;
  const names = given.split('/');
  const upToLastParent = names.slice(0, names.lastIndexOf('..') + 1).join('/');
  const [kind, field, size = 0, mode = 644] = await runScript(sandbox, LOCATE, [root, given, upToLastParent]);
  if (kind === 'gone') throw goneError();
  if (kind === 'invalid') throw invalid;
  const path = decodeField(field);
  if (path !== root && !path.startsWith(`${root}/`)) throw outside;
  return { path, kind: kind as Entry['kind'], size: Number(size), mode: Number(mode) };
}

export async function locateExisting(remote: Remote, given: string, wanted: 'file' | 'directory'): Promise<Entry> {
  const entry = await locate(remote, given);
  const { kind } = entry;
  if (kind === wanted) return entry;
  const fault = kind === 'missing' || kind === 'blocked' ? 'does not exist' : `is not a ${wanted}`;
  throw new ToolError(`The path ${JSON.stringify(given)} ${fault}. List the files to see what is there.`);
}
