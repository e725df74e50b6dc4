import { CountersignError } from '@countersign/core';
import { messageOf } from '@countersign/core/internal';

/** Loads an optional peer. */
export async function loadDriver<Driver>(
  user: string,
  name: string,
  load: () => Promise<{ default: Driver }>,
): Promise<Driver> {
  try {
    return (await load()).default;
  } catch (cause) {
    throw new CountersignError(
      'invalid_setup',
      `${user} needs the package "${name}", which did not load. Run: npm install ${name}\n${messageOf(cause)}`,
      { cause },
    );
  }
}
