export const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
export const WOULD_ROUND =
  'has more digits or a wider range than a number can hold, and would be rounded; send a shorter number';

const SMALLEST_NORMAL = 2 ** -1022;

/** A number's size as significant digits times a power of ten. Zero has no digits. */
function decimalOf(written: string): { digits: string; exponent: number } {
  const [mantissa = '', power = '0'] = written.split(/e/i);
  const [whole = '', fraction = ''] = mantissa.replace('-', '').split('.');
  const all = whole + fraction;
  let end = all.length;
  while (all[end - 1] === '0') end--;
  const digits = all.slice(0, end).replace(/^0+/, '');
  return { digits, exponent: digits ? Number(power) - fraction.length + all.length - end : 0 };
}

/** One spelling for each value, at any precision: `1.50` and `15e-1` give the same text. */
export function canonicalNumber(written: string): string {
  const { digits, exponent } = decimalOf(written);
  if (!Number.isSafeInteger(exponent * 2)) return written;
  return digits ? `${written.startsWith('-') ? '-' : ''}${digits}e${exponent}` : '0';
}

/** The double that a JSON number stands for, or undefined when using it would change what was written. */
export function exactNumber(written: string): number | undefined {
  const value = Number(written);
  if (!Number.isFinite(value)) return undefined;
  const size = Math.abs(value);
  if (!Number.isInteger(value) && size >= SMALLEST_NORMAL && decimalOf(written).digits.length <= 17) return value;
  const canonical = canonicalNumber(written);
  if (canonical !== canonicalNumber(String(value))) return undefined;
  // In this range JavaScript pads with zeros, so a double can print as an id that it does not equal.
  const padded = size > Number.MAX_SAFE_INTEGER && size < 1e21;
  if (padded && canonical !== canonicalNumber(BigInt(value).toString())) return undefined;
  // JSON.stringify writes -0 as 0, and the logged arguments must read back the same.
  return value === 0 ? 0 : value;
}

/** In decimal, because in binary 19.99 is not a multiple of 0.01. */
export function isMultipleOf(value: number, step: number): boolean {
  if (Number.isSafeInteger(value) && Number.isSafeInteger(step)) return value % step === 0;
  if (!Number.isFinite(value)) return false;
  const [a, b] = [decimalOf(String(value)), decimalOf(String(step))];
  const least = Math.min(a.exponent, b.exponent);
  const scaled = ({ digits, exponent }: typeof a): bigint => BigInt(digits) * 10n ** BigInt(exponent - least);
  return scaled(a) % scaled(b) === 0n;
}
