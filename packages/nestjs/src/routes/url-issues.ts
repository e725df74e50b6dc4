import type { JsonObject } from '@countersign/core';
import { fieldNamesOf, isObject, type StandardIssue } from '@countersign/core/internal';
import type { Containers } from './fill-request.js';
import { formFor } from './path-forms.js';
import type { Route, RoutePart } from './route.js';

/** Why no HTTP request could bring these arguments to the route. */
export function urlIssues(route: Route, args: JsonObject, { params }: Containers): StandardIssue[] {
  return [...pathIssues(route, params), ...route.parts.flatMap((part) => repeatedKeys(part, route, args))];
}

function pathIssues({ endpoint, parts, takesOneInput }: Route, params: JsonObject): StandardIssue[] {
  if (!endpoint) return [];
  const nameOf = (key: string): string =>
    parts.find(({ source, field }) => source === 'params' && field?.key === key)?.field?.name ?? key;
  const keys = Object.keys(params);
  const form = formFor(endpoint.forms, keys);
  if (!form) return [{ message: `${keys.map(nameOf).join(' and ')} cannot be given together` }];
  return form.parameters.flatMap(({ key, pattern }): StandardIssue[] => {
    const issue = (message: string): StandardIssue[] => [{ path: [nameOf(key)], message }];
    if (params[key] === undefined) return takesOneInput ? [] : issue('is required');
    const text = [params[key]].flat().join('/');
    if (text === '') return issue('must not be empty');
    return pattern && !pattern.test(text) ? issue(`must match ${pattern.source}`) : [];
  });
}

/** A key that is an argument of its own must not come a second way, inside the argument for the whole body or query. */
function repeatedKeys({ source, field }: RoutePart, { parts }: Route, args: JsonObject): StandardIssue[] {
  const whole = field && field.key === undefined ? args[field.name] : undefined;
  if (!isObject(whole)) return [];
  return parts
    .filter((other) => other.source === source)
    .flatMap((other) => (other.field ? (other.field.key ?? []) : fieldNamesOf(other.schema.json)))
    .filter((key) => Object.hasOwn(whole, key))
    .map((key) => ({ path: [field!.name, key], message: 'is an argument of its own, so give it there' }));
}
