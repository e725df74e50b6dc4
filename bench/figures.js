export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** As a number, because `console.table` quotes text. */
export const rounded = (value, digits = 1) => Number(value.toFixed(digits));

/** A missed target fails the process, but only after every figure is printed. */
export function reportTarget(description, isMet) {
  console.log(`${isMet ? 'Met' : 'MISSED'}: ${description}`);
  if (!isMet) process.exitCode = 1;
}
