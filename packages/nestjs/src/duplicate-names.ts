import { snakeCase } from '@countersign/core/internal';
import type { Site } from './call-scope.js';

interface Named {
  readonly tool: { readonly name: string };
  readonly site: Site;
  readonly method?: unknown;
}

/** Methods of several classes that got one name, as every controller's `findOne` does. `repeated` leaves one of each. */
export function duplicateNames(found: readonly Named[]): { mistakes: TypeError[]; repeated: Set<Named> } {
  const byName = new Map<string, Named[]>();
  for (const one of found.filter(({ method }) => method)) {
    byName.set(one.tool.name, [...(byName.get(one.tool.name) ?? []), one]);
  }
  const clashes = [...byName].filter(([, named]) => named.length > 1);
  const mistakes = clashes.map(([name, named]) => {
    const fixes = named.map(({ site }) => `@Tool({ name: '${qualifiedName(site.type.name, name)}' }) on ${site.place}`);
    return new TypeError(
      `${named.length} tools are named "${name}". Give each its own name: ${fixes.join(', ')}. ` +
        'Where the method is inherited, override it and put the decorators there.',
    );
  });
  return { mistakes, repeated: new Set(clashes.flatMap(([, named]) => named.slice(1))) };
}

/** `orders_find_one`, for `OrdersController`. */
export const qualifiedName = (className: string, name: string): string =>
  `${snakeCase(className.replace(/(?<=.)(Controller|Service|Tools)$/, ''))}_${name}`;
