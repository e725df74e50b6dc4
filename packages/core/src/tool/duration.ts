const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const MAX_DURATION_MS = 100 * 365 * 86_400_000;

/** Milliseconds for a number or for text such as `'2d'`. `option` names the setting in the error. */
export function parseDuration(duration: unknown, option: string): number {
  const [, amount, unit] = (typeof duration === 'string' && /^(\d+(?:\.\d+)?) ?(ms|[smhdw])$/.exec(duration)) || [];
  const ms = unit ? Number(amount) * UNIT_MS[unit]! : duration;
  if (typeof ms === 'number' && ms > 0 && ms <= MAX_DURATION_MS) return Math.ceil(ms);
  throw new TypeError(
    `${option} cannot be ${JSON.stringify(duration)}. ` +
      `Use milliseconds above zero, or text such as '90s', '15m', '12h' or '2d', up to 100 years.`,
  );
}
