import type { Store } from '@countersign/loop';
import { listingCases } from './listing-cases.js';
import { logCases } from './log-cases.js';
import { upkeepCases } from './upkeep-cases.js';

export interface ConformanceCase {
  readonly name: string;
  /** Rejects if the store breaks the promise that the case is named for. */
  readonly run: () => Promise<void>;
}

/** What the runtime needs of a store, as cases for any test runner. Each opens an empty store, and closes it. */
export function storeConformance(openStore: () => Store | Promise<Store>): ConformanceCase[] {
  return Object.entries({ ...logCases, ...listingCases, ...upkeepCases }).map(([name, check]) => ({
    name,
    async run() {
      const store = await openStore();
      try {
        await check(store);
      } finally {
        await store.close?.();
      }
    },
  }));
}
