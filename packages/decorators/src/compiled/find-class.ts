import { membersOf } from '../model/members.js';
import { typeMetadataOf } from '../model/transformer-metadata.js';
import type { Class } from '../model/types.js';
import type { Mention, WrittenClasses } from './format.js';

/** The class with a key. Names are never compared: two classes may share one, and a minifier changes them. */
export function findClass(file: WrittenClasses, key: string, visited = new Set<string>()): Class | undefined {
  if (visited.has(key)) return undefined;
  visited.add(key);
  const { imported, mentions = [] } = file[key] ?? {};
  if (imported) return classFrom(imported);
  for (const mention of mentions) {
    const owner = findClass(file, mention.owner, visited);
    const found = owner && classFrom(() => mentionedBy(owner, mention));
    if (found) return found;
  }
  return undefined;
}

export function nameIn(key: string): string {
  return key.slice(key.lastIndexOf('#') + 1);
}

function classFrom(read: () => unknown): Class | undefined {
  try {
    const value = read();
    // Reflection records Object for a class that is not defined yet.
    return typeof value === 'function' && value.name !== 'Object' ? (value as Class) : undefined;
  } catch {
    // Its module is still loading.
    return undefined;
  }
}

function mentionedBy(owner: Class, mention: Mention): unknown {
  const { member } = mention;
  const prototype = owner.prototype as object;
  switch (mention.by) {
    case 'field':
      return Reflect.getMetadata('design:type', prototype, member);
    case 'parameter':
      return Reflect.getMetadata('design:paramtypes', prototype, member)?.[mention.index];
    case 'Type':
      return typeMetadataOf(owner, member)?.typeFunction?.();
    case 'subType':
      return typeMetadataOf(owner, member)?.options?.discriminator?.subTypes.find(({ name }) => name === mention.name)
        ?.value;
    case 'Param': {
      const type = membersOf(owner).find(({ property }) => property === member)?.param?.type;
      return [typeof type === 'function' && !type.prototype ? (type as () => unknown)() : type].flat(Infinity)[0];
    }
  }
}
