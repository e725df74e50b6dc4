import type { CompiledType } from '../compiled/format.js';
import { restoredType } from '../compiled/reflected-type.js';
import type { Class, Declaration, Edition, Field, Member, Side } from './types.js';

interface Circumstances {
  readonly side: Side;
  readonly initial: unknown;
  readonly edition: Edition;
  readonly compiled?: CompiledType | undefined;
}

/** Gathers what the compiler and the decorators recorded about a member. */
export function declarationOf(owner: Class, member: Member, circumstances: Circumstances): Declaration {
  const { side, initial, edition, compiled } = circumstances;
  const design = restoredType(Reflect.getMetadata('design:type', owner.prototype as object, member.property), compiled);
  return { ...member, owner, side, initial, design, compiled, api: edition.apiPropertyOf(owner, member.property) };
}

export function wordsOf({ api, param, compiled }: Declaration): Pick<Field, 'description' | 'examples'> {
  const { description, example, examples } = api;
  const fromApi = Array.isArray(examples) ? examples : example === undefined ? undefined : [example];
  return {
    description: param?.description ?? description ?? compiled?.description,
    examples: param?.examples ?? fromApi,
  };
}
