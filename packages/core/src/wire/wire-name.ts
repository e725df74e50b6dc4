import { createHash } from 'node:crypto';

const ACCEPTED_BY_ALL = /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/;
const HASH_LENGTH = 10;
const STEM_LENGTH = 64 - HASH_LENGTH - 1;
const LOOKS_HASHED = new RegExp(`_[0-9a-f]{${HASH_LENGTH}}$`);

/**
 * A name that every provider accepts, for any text. It depends on that text alone, so a tool keeps its wire name
 * when other tools come and go.
 */
export function wireName(name: string): string {
  // A name that looks hashed is hashed too, or it could equal another tool's wire name.
  return ACCEPTED_BY_ALL.test(name) && !LOOKS_HASHED.test(name) ? name : hashedName(name);
}

export function hashedName(name: string): string {
  const stem = name
    .slice(0, STEM_LENGTH)
    .replace(/[^A-Za-z0-9_-]/g, '_')
    .replace(/^(?=[0-9-])/, '_')
    .slice(0, STEM_LENGTH);
  return `${stem}_${createHash('sha256').update(name).digest('hex').slice(0, HASH_LENGTH)}`;
}
