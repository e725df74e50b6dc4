import type { Definition, DtoShape, Shape } from './types.js';

function innerShapesOf(shape: Shape): readonly Shape[] {
  switch (shape.kind) {
    case 'union':
      return shape.members;
    case 'choice':
      return shape.options;
    case 'named':
      return [shape.definition.shape];
    case 'tuple':
      return shape.elements.concat(shape.rest ?? []);
    case 'record':
      return shape.members.map((member) => member.shape).concat(shape.rest ?? []);
    default:
      return 'item' in shape ? [shape.item] : [];
  }
}

/** The classes that a shape holds, at any depth, without those that they hold in turn. */
export function dtosIn(shape: Shape, visited = new Set<Definition>()): readonly DtoShape[] {
  if (shape.kind === 'dto') return [shape];
  if (shape.kind === 'named') {
    if (visited.has(shape.definition)) return [];
    visited.add(shape.definition);
  }
  return innerShapesOf(shape).flatMap((inner) => dtosIn(inner, visited));
}

/** The options of a choice, with names looked up. Any other shape is its own only alternative. */
export function alternativesOf(shape: Shape): readonly Shape[] {
  return shape.kind === 'choice' || shape.kind === 'named' ? innerShapesOf(shape).flatMap(alternativesOf) : [shape];
}

/** What a list of lists holds in the end. */
export const leafOf = (shape: Shape): Shape => ('item' in shape ? leafOf(shape.item) : shape);
