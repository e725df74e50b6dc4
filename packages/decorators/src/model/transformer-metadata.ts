import { Expose, TransformationType, type ExposeOptions, type TypeOptions } from 'class-transformer';
// @ts-expect-error class-transformer neither exports its storage nor has types at this path.
import { defaultMetadataStorage } from 'class-transformer/cjs/storage.js';
import type { Class, Side, Transformer } from './types.js';

export interface TypeMetadata {
  readonly typeFunction?: (help?: object) => Class | undefined;
  readonly reflectedType?: Class;
  readonly options?: TypeOptions;
}

interface Storage {
  readonly _typeMetadatas: Map<unknown, unknown>;
  readonly _transformMetadatas: Map<unknown, unknown>;
  readonly _exposeMetadatas: Map<unknown, unknown>;
  readonly _excludeMetadatas: Map<unknown, unknown>;
  findTypeMetadata(type: Class, property: string): TypeMetadata | undefined;
  findExposeMetadata(type: Class, property: string): { options?: ExposeOptions } | undefined;
  findTransformMetadatas(
    type: Class,
    property: string,
    direction: TransformationType,
  ): { transformFn(params: object): unknown; options?: { groups?: string[] } }[];
  getExposedProperties(type: Class, direction: TransformationType): string[];
  getExcludedProperties(type: Class, direction: TransformationType): string[];
  getStrategy(type: Class): 'excludeAll' | 'exposeAll' | 'none';
}

const DIRECTIONS = { input: TransformationType.PLAIN_TO_CLASS, output: TransformationType.CLASS_TO_PLAIN };

let checked: Storage | undefined;

/** Some bundler settings give the deep import a second, empty storage, in which no `@Exclude` would be seen. */
function storage(): Storage {
  if (checked) return checked;
  const found = defaultMetadataStorage as Storage;
  class Probe {}
  Expose()(Probe.prototype, 'field');
  if (found.findExposeMetadata(Probe, 'field')) return (checked = found);
  throw new TypeError(
    'class-transformer is loaded twice, so its decorators cannot be read. ' +
      'Mark it as external in your bundler, or alias "class-transformer" to "class-transformer/cjs/index.js".',
  );
}

export function typeMetadataOf(type: Class, property: string): TypeMetadata | undefined {
  return storage().findTypeMetadata(type, property);
}

export function exposedOf(type: Class, side: Side): string[] {
  return storage().getExposedProperties(type, DIRECTIONS[side]);
}

export function nameOf(type: Class, property: string): string {
  return storage().findExposeMetadata(type, property)?.options?.name ?? property;
}

/** No groups are ever active, so a property that is exposed to groups only is hidden. */
export function isHidden(type: Class, property: string, side: Side): boolean {
  return (
    storage().getExcludedProperties(type, DIRECTIONS[side]).includes(property) ||
    Boolean(storage().findExposeMetadata(type, property)?.options?.groups?.length) ||
    (storage().getStrategy(type) === 'excludeAll' && !exposedOf(type, side).includes(property))
  );
}

export function transformsOf(type: Class, key: string, side: Side): Transformer[] {
  const direction = DIRECTIONS[side];
  return storage()
    .findTransformMetadatas(type, key, direction)
    .filter(({ options }) => !options?.groups?.length)
    .map((metadata) => (value, obj) => metadata.transformFn({ value, key, obj, type: direction, options: {} }));
}

export function hasTransformerRules(type: Class | null): boolean {
  if (typeof type !== 'function') return false;
  const { _typeMetadatas, _transformMetadatas, _exposeMetadatas, _excludeMetadatas } = storage();
  return (
    [_typeMetadatas, _transformMetadatas, _exposeMetadatas, _excludeMetadatas].some((map) => map.has(type)) ||
    hasTransformerRules(Object.getPrototypeOf(type) as Class | null)
  );
}
