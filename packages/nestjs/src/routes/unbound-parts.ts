// Arguments that no parameter of the handler takes. Guards, custom decorators and `@Req()` still read them.
import { fieldNamesOf } from '@countersign/core/internal';
import { fieldPart, type FieldSite, type Wanted } from './field-part.js';
import { isAlwaysInPath, pathKeysOf } from './path-forms.js';
import type { Route, RoutePart, Source } from './route.js';
import { documentedKeys } from './swagger.js';

/** The parameters of the path, and what `@ApiQuery` and `@ApiBody` document. */
export function unboundParts(
  site: FieldSite,
  { endpoint, takesOneInput }: Pick<Route, 'endpoint' | 'takesOneInput'>,
  own: readonly RoutePart[],
): RoutePart[] {
  if (!endpoint) return [];
  const from = (source: Source): RoutePart[] => own.filter((part) => part.source === source);
  const isNamed = (key: string | undefined): boolean =>
    own.some(({ schema }) => fieldNamesOf(schema.json).includes(key!));
  const isTaken = (source: Source, key: string | undefined): boolean =>
    from(source).some(({ field, schema }) =>
      field ? !key || !field.key || field.key === key : !key || fieldNamesOf(schema.json).includes(key),
    );
  const inPath = pathKeysOf(endpoint.forms)
    .filter((key) => !from('params').some(({ field }) => field?.key === key))
    .map((key) => ({ source: 'params' as const, key, optional: !isAlwaysInPath(endpoint.forms, key) }));
  const documented = (['query', 'body'] as const)
    .flatMap((source) => documentedKeys(site.method, source).map((key) => ({ source, key })))
    .filter(({ source, key }) => !isTaken(source, key) && !(takesOneInput && isNamed(key ?? source)));
  return [...inPath, ...documented].flatMap((one: Omit<Wanted, 'parameter'>) => {
    const wanted = { ...one, parameter: undefined, ...(takesOneInput && { optional: true }) };
    const part = one.source === 'params' ? fieldPart(site, wanted) : documentedPart(site, wanted);
    if (!part) return [];
    // No code relies on the type that Swagger gives it, so that of a parameter comes first.
    return isNamed(one.key) ? { ...part, isUntyped: true } : part;
  });
}

/** What only Swagger knows of is left out if its type cannot be read. The handler does not need it to run. */
function documentedPart(site: FieldSite, wanted: Wanted): RoutePart | undefined {
  try {
    return fieldPart(site, wanted);
  } catch {
    return undefined;
  }
}
