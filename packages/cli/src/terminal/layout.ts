import type { Principal } from '@countersign/core';
import { visible } from './visible.js';

/** Aligns the columns. A row whose last cell is undefined is left out. */
export function table(rows: readonly (readonly (string | undefined)[])[]): string[] {
  const cells = rows.filter((row) => row.at(-1) !== undefined).map((row) => row.map((cell) => visible(cell ?? '')));
  const widths = (cells[0] ?? []).map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  return cells.map((row) =>
    row
      .map((cell, column) => (column < row.length - 1 ? cell.padEnd(widths[column]!) : cell))
      .join('  ')
      .trimEnd(),
  );
}

export const indent = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

/** Someone else's text, behind a bar that none of our own lines has. */
export const quoted = (text: string): string[] => (text === '' ? [] : text.split('\n').map((line) => `  | ${line}`));

export function nameOf(principal: Principal | undefined): string {
  if (!principal) return 'no principal';
  return principal.tenant == null ? String(principal.id) : `${principal.id} (${principal.tenant})`;
}
