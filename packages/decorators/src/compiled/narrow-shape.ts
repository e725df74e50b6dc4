// Decorators say what a field takes. The compiler's view fills in what they leave open, and takes nothing that they refuse.
import { alternativesOf } from '../model/inner-shapes.js';
import type { Shape } from '../model/types.js';

const isList = ({ kind }: Shape): boolean => kind === 'array' || kind === 'set' || kind === 'tuple';
const isObjectLike = ({ kind }: Shape): boolean => kind === 'record' || kind === 'dto' || kind === 'object';

function oneOf(options: readonly Shape[]): Shape | undefined {
  return options.length > 1 ? { kind: 'choice', options } : options[0];
}

/**
 * The part of `known` that the compiler's type allows, or all of it where the two disagree.
 * `mayNest` is false when a rule would refuse a list in the place of a value.
 */
export function narrowShape(known: Shape, compiled: Shape, mayNest: boolean): Shape {
  if (known.kind === 'any') return compiled;
  const options = alternativesOf(compiled).filter(({ kind }) => kind !== 'null');
  if ('item' in known) {
    const fitting = options.filter(known.kind === 'map' ? ({ kind }) => kind === 'map' : isList);
    const [only] = fitting;
    if (fitting.length === 1 && only && 'item' in only) {
      return { ...only, kind: known.kind, item: narrowShape(known.item, only.item, mayNest) };
    }
    return (known.item.kind === 'any' && oneOf(fitting)) || known;
  }
  // `@Type(() => Cell)` names the values of `Cell[][]`, and nothing else records how deep they lie.
  const [first] = options;
  if (mayNest && options.length === 1 && first?.kind === 'array') {
    return { ...first, item: narrowShape(known, first.item, mayNest) };
  }
  if (known.kind === 'object') {
    const fitting = options.filter(isObjectLike);
    return fitting.length === alternativesOf(compiled).length ? compiled : (oneOf(fitting) ?? known);
  }
  if (known.kind !== 'scalar') return known;
  const scalars = options.filter((one) => one.kind === 'scalar' && known.types.includes(one.types[0]!));
  return oneOf(scalars) ?? known;
}

/**
 * The type of a field with a `@Transform` is that of its result. Only lists of plain strings, numbers or booleans are
 * taken to be sent in the same way, as reflection takes a single one to be.
 */
export function beforeTransform(compiled: Shape): Shape | undefined {
  if (compiled.kind === 'scalar') return { kind: 'scalar', types: compiled.types };
  if (compiled.kind !== 'array' && compiled.kind !== 'set') return undefined;
  const item = beforeTransform(compiled.item);
  return item && { kind: compiled.kind, item };
}
