import { resolveSchema, type ResolvedSchema } from '@countersign/core/internal';
import { declareFieldType } from '../compiled/field-types.js';
import { restoredType } from '../compiled/reflected-type.js';
import { MAY_BE_ANY, type Class, type DtoOptions } from '../model/types.js';
import { Param } from '../param.js';
import { dtoSchema } from '../schema-of.js';
import { isDto } from '../tool-options.js';
import type { MethodParameter } from './parameters-of.js';

/** A parameter that is one argument. */
export interface FieldParameter extends MethodParameter {
  readonly name: string;
  /** If its type cannot be known, it takes any JSON. Otherwise that is a mistake. */
  readonly mayBeAny?: boolean;
}

/** A DTO class with the parameter as its one field, so that it is read and checked exactly as a property would be. */
function fieldClass(place: string, { name, type, compiled, options, mayBeAny }: FieldParameter): Class {
  const holder = Object.defineProperty(class {}, 'name', { value: place });
  // The field gets what reflection recorded, so that it can also be read as it was without `countersign types`.
  const recorded = compiled && type === restoredType(compiled.recorded, compiled) ? compiled.recorded : type;
  if (recorded !== undefined) Reflect.defineMetadata('design:type', recorded, holder.prototype, name);
  if (compiled) declareFieldType(holder, compiled);
  const { name: _, ...ofField } = options ?? {};
  Param(ofField)(holder.prototype, name);
  if (mayBeAny) Object.defineProperty(holder, MAY_BE_ANY, { value: true });
  return holder;
}

export function fieldSchema(place: string, parameter: FieldParameter, dtoOptions: DtoOptions): ResolvedSchema {
  // The rules of a class that it holds follow the pipe's groups. Whether the parameter is required does not.
  const { groups, always, strictGroups, documentedFields, ignoresCompiledTypes } = dtoOptions;
  return resolveSchema(
    dtoSchema(fieldClass(place, parameter), { groups, always, strictGroups, documentedFields, ignoresCompiledTypes }),
    'input',
  );
}

/** The DTO that a parameter is, or is a list of. */
export const dtosIn = ({ type, options }: FieldParameter): Class[] => [options?.type ?? type].flat().filter(isDto);
