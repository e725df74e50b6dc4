import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type ts from 'typescript';
import { isTypeScript, readConfig, readingOptions, type Compiler } from './compiler.js';

/** Nothing for an app that is written in JavaScript. */
export function programOf(ts: Compiler, entry: string, tsconfig: string | undefined): ts.Program | undefined {
  if (!existsSync(entry)) throw new Error(`${entry}: there is no such file. Give the path of the app's module.`);
  const nearest = readConfig(ts, entry, tsconfig);
  // A configuration that only lists projects has no sources of its own.
  const projects = nearest?.fileNames.length
    ? [nearest]
    : (nearest?.projectReferences ?? []).flatMap(({ path }) => readConfig(ts, entry, path) ?? []);
  const sourceIn = (project: ts.ParsedCommandLine): string | undefined =>
    project.fileNames.find((file) => resolve(file) === entry || compilesTo(ts, project, file, entry));
  const config = projects.find(sourceIn) ?? projects[0];
  const source = isTypeScript(entry) ? entry : config && sourceIn(config);
  // Starting at the entry leaves out tests and other apps, which may declare tools of the same names.
  const files = projects.flatMap(({ fileNames }) => fileNames);
  const rootNames = source
    ? [source, ...(config?.fileNames ?? []).filter((file) => /\.d\.[cm]?ts$/.test(file))]
    : files;
  if (rootNames.length === 0) return undefined;

  const options = readingOptions(ts, config);
  // As an editor does: the declaration files of a referenced project have lost their decorators.
  const host = Object.assign(ts.createCompilerHost(options), { useSourceOfProjectReferenceRedirect: () => true });
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  return ts.createProgram({ rootNames, options, host, projectReferences: config?.projectReferences });
}

function compilesTo(ts: Compiler, project: ts.ParsedCommandLine, file: string, output: string): boolean {
  if (isTypeScript(output)) return false;
  return ts.getOutputFileNames(project, file, false).some((name) => resolve(name) === output);
}
