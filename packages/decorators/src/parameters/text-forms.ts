import { modelOf } from '../model/model.js';
import { settingsOf } from '../model/settings.js';
import type { Class, DtoOptions } from '../model/types.js';

/** For each field whose transform parses query text, how its JSON value is written as that text. */
export function textFormsOf(type: Class, options: DtoOptions): Map<string, (value: unknown) => string> {
  const { fields } = modelOf(type, 'input', settingsOf(options));
  return new Map(fields.flatMap(({ name, textForm }) => (textForm ? [[name, textForm.write]] : [])));
}
