import { modelsFrom } from '../model/model.js';
import { notesOfModel, notesOfRoot } from '../model/notes.js';
import { settingsOf } from '../model/settings.js';
import type { Class, DtoOptions } from '../model/types.js';

export interface DtoNotes {
  readonly dto: string;
  readonly notes: string[];
}

const warned = new WeakMap<Class, ReadonlySet<string>>();

/** What a developer should know about how a class, and each class nested in it, is read. Emits nothing. */
export function notesOf(type: Class, options: DtoOptions = {}): DtoNotes[] {
  return notesByClass(type, options).map(([{ name }, notes]) => ({ dto: name, notes }));
}

/** Emits one warning for each class that has notes. It warns of a class again only if other options add a note. */
export function warnOnce(type: Class, options: DtoOptions = {}): void {
  for (const [dto, notes] of notesByClass(type, options)) {
    const said = warned.get(dto) ?? new Set();
    warned.set(dto, new Set([...said, ...notes]));
    const lines = notes.filter((note) => !said.has(note)).map((note) => `${dto.name}.${note}`);
    if (lines.length > 0) process.emitWarning(lines.join('\n'), 'CountersignWarning');
  }
}

function notesByClass(root: Class, options: DtoOptions): [Class, string[]][] {
  const settings = settingsOf(options);
  return [...modelsFrom(root, 'input', settings)]
    .map(([type, model]): [Class, string[]] => [
      type,
      [...(type === root ? notesOfRoot(model) : []), ...notesOfModel(model, settings)],
    ])
    .filter(([, notes]) => notes.length > 0);
}
