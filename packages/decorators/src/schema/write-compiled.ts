// Writes the shapes that only `countersign types` can describe.
import type { CompiledShape, Definition, Shape } from '../model/types.js';
import type { Draft } from './apply-rules.js';

interface Writer {
  readonly isDraft7: boolean;
  write(inner: Shape): Draft;
  /** Gives the value of a `$ref`. */
  refer(definition: Definition): string;
}

export function writeCompiled(shape: CompiledShape, { isDraft7, write, refer }: Writer): Draft {
  switch (shape.kind) {
    case 'null':
      return { type: 'null' };
    case 'named':
      return { $ref: refer(shape.definition) };
    case 'choice':
      return { anyOf: shape.options.map(write) };
    case 'tuple': {
      const [elements, rest] = [shape.elements.map(write), shape.rest && write(shape.rest)];
      const lists = isDraft7 ? { items: elements, additionalItems: rest } : { prefixItems: elements, items: rest };
      return { type: 'array', ...lists };
    }
    case 'record': {
      const { members, rest } = shape;
      const listed = {
        properties: Object.fromEntries(members.map((member) => [member.name, write(member.shape)])),
        required: members.filter(({ required }) => required).map(({ name }) => name),
      };
      const additionalProperties = rest ? rest.kind === 'any' || write(rest) : false;
      return { type: 'object', ...((members.length > 0 || !rest) && listed), additionalProperties };
    }
  }
}
