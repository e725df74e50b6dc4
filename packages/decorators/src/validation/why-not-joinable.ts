/** The elements that would not come back as they were sent, if the list were joined and then split again. */
export function whyNotJoinable(list: readonly unknown[], separator: string): [index: number, message: string][] {
  return list.flatMap((item, index): [number, string][] => {
    if (typeof item === 'object') return [[index, 'must be a string, a number or a boolean']];
    return String(item).includes(separator) ? [[index, `must not contain "${separator}"`]] : [];
  });
}
