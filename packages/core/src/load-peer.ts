import { CountersignError, messageOf } from './errors.js';

/**
 * Loads an optional peer for `place`. `peer` is what follows `npm install`, such as `libsql@0.5`. The caller writes the
 * `import()` itself, so that bundlers see a literal name and it resolves from the caller's package.
 */
export async function loadPeer<Module>(place: string, peer: string, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    throw missingPeer(place, peer, cause);
  }
}

/** The error of `loadPeer`, for a peer that another process loads. */
export function missingPeer(place: string, peer: string, cause: unknown): CountersignError {
  const name = peer.replace(/^--save-dev |(?<=\w)@.*/g, '');
  const [reason] = messageOf(cause).split('\n');
  const message = `${place} needs the package "${name}", which did not load (${reason}). Run: npm install ${peer}`;
  return new CountersignError('invalid_setup', message, { cause });
}
