import { nameIn } from './find-class.js';
import { FORMAT, type WrittenClasses } from './format.js';
import { register } from './registry.js';

/** Called by the file that `countersign types` writes. An application imports that file, and does not call this. */
export function loadTypes(types: { readonly format: number; readonly classes: object }): void {
  if (types.format !== FORMAT) {
    throw new TypeError('These types were written by another version of Countersign. Run "countersign types" again.');
  }
  const late = register(types.classes as WrittenClasses).map(({ key }) => nameIn(key));
  if (late.length === 0) return;
  throw new TypeError(
    `${late.join(', ')}: read before the file from "countersign types" was loaded, so its types would not apply. ` +
      'Import that file before any tool is defined or collected. It imports each class, so a module that declares ' +
      'a class must not also call schemaOf, defineTool or createRuntime on it as it loads: move the class out.',
  );
}
