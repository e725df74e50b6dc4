export const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
export const WOULD_ROUND =
  'has more digits or a wider range than a number can hold, and would be rounded; send a shorter number';

export const MAY_BE_ROUNDED = 'is too large to be exact, and may already be rounded; send it as a string';

/** From here on JavaScript prints a number with an exponent, and an integer field takes none. */
export const MAX_INTEGER = 1e21;

const SMALLEST_NORMAL = 2 ** -1022;
/** Past 256 bits, the widest integers that ids and amounts use. */
const MAX_ID = 1e78;
/** Enough for a measured quantity. A long id that was rounded nearly always shows 15 to 17. */
const MAX_QUANTITY_DIGITS = 12;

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
  const padded = size > Number.MAX_SAFE_INTEGER && size < MAX_INTEGER;
  if (padded && canonical !== canonicalNumber(BigInt(value).toString())) return undefined;
  // JSON.stringify writes -0 as 0, and the logged arguments must read back the same.
  return value === 0 ? 0 : value;
}

/** Whether a double may be what a JSON parser left of a long integer, rather than a quantity such as 6.022e23. */
export function mayBeRounded(value: number): boolean {
  const size = Math.abs(value);
  if (size <= Number.MAX_SAFE_INTEGER || size >= MAX_ID) return false;
  return size < MAX_INTEGER || decimalOf(String(value)).digits.length > MAX_QUANTITY_DIGITS;
}

/** Whether `JSON.parse` and then `JSON.stringify` could have made these digits out of another integer. */
export function looksRounded(digits: string): boolean {
  return mayBeRounded(Number(digits)) && String(Number(digits)) === digits;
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
