/** The error for types that the running code shows to be out of date. */
export function staleTypes(place: string, differences: readonly string[]): TypeError {
  return new TypeError(
    `${place}: the file from "countersign types" is stale: ${differences.join('; ')}. ` +
      'Run that command again, and then the build.',
  );
}
