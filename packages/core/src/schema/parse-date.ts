const DATE_TIME =
  /^(\d{4}-\d\d-\d\d)(?:T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d))?$/i;

/**
 * An RFC 3339 time, or a day as its midnight in UTC. `new Date` alone would read "room 5" as May 2001, move
 * 30 February into March, and read a time without a zone differently on each server.
 */
export function parseDate(text: unknown): Date | undefined {
  const day = typeof text === 'string' ? DATE_TIME.exec(text)?.[1] : undefined;
  if (day === undefined || new Date(day).toJSON()?.slice(0, 10) !== day) return undefined;
  return new Date((text as string).toUpperCase());
}

export const NOT_A_TIME = 'must be a time that exists, written like 2027-01-31T09:00:00Z';
