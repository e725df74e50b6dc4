import type { Class, Declaration, Edition, Field, Member, Side } from './types.js';

interface Circumstances {
  readonly side: Side;
  readonly initial: unknown;
  readonly edition: Edition;
}

/** Gathers what the compiler and the decorators recorded about a member. */
export function declarationOf(owner: Class, member: Member, { side, initial, edition }: Circumstances): Declaration {
  const design: unknown = Reflect.getMetadata('design:type', owner.prototype as object, member.property);
  return { ...member, owner, side, initial, design, api: edition.apiPropertyOf(owner, member.property) };
}

export function wordsOf({ api, param }: Declaration): Pick<Field, 'description' | 'examples'> {
  const { description, example, examples } = api;
  const fromApi = Array.isArray(examples) ? examples : example === undefined ? undefined : [example];
  return { description: param?.description ?? description, examples: param?.examples ?? fromApi };
}
