import type { Class } from './types.js';

/** The options of `@nestjs/swagger`'s `@ApiProperty` that say something about a field. */
export interface ApiProperty {
  readonly description?: string;
  readonly example?: unknown;
  readonly examples?: unknown;
  readonly type?: unknown;
  readonly items?: { readonly type?: unknown };
  readonly isArray?: boolean;
  readonly nullable?: boolean;
  readonly required?: boolean;
}

interface PluginTarget {
  _OPENAPI_METADATA_FACTORY?(): Record<string, ApiProperty | undefined>;
}

/** What `@ApiProperty`, or else Nest's compiler plugin, recorded. Needs no import of Nest. */
export function apiPropertyOf(type: Class, property: string): ApiProperty {
  const written = Reflect.getMetadata('swagger/apiModelProperties', type.prototype as object, property) as ApiProperty;
  return { ...(type as PluginTarget)._OPENAPI_METADATA_FACTORY?.()[property], ...written };
}

export function apiPropertiesOf(type: Class): string[] {
  const keys = Reflect.getMetadata('swagger/apiModelPropertiesArray', type.prototype as object) as string[] | undefined;
  return (keys ?? []).map((key) => key.slice(1));
}
