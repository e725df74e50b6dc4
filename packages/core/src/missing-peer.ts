import { CountersignError, messageOf } from './errors.js';

/**
 * For `import('an optional peer').catch(...)`. The caller writes both calls itself: the name then resolves from its
 * package, and esbuild leaves a missing package for run time only where it sees the `catch`.
 */
export function throwMissingPeer(place: string, peer: string): (cause: unknown) => never {
  return (cause) => {
    throw missingPeer(place, peer, cause);
  };
}

/** Says that `place` needs an optional peer. `peer` is what follows `npm install`, such as `libsql@0.5`. */
export function missingPeer(place: string, peer: string, cause: unknown): CountersignError {
  const name = peer.replace(/^--save-dev |(?<=\w)@.*/g, '');
  const [reason] = messageOf(cause).split('\n');
  const message = `${place} needs the package "${name}", which did not load (${reason}). Run: npm install ${peer}`;
  return new CountersignError('invalid_setup', message, { cause });
}
