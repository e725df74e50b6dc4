import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ToolSpec } from '@countersign/core';
import type ts from 'typescript';
import { compareDto, type Severity } from './compare-dto.js';
import { loadPeer, readConfig, readingOptions, type Compiler } from './compiler.js';
import { findTools, type DeclaredTool } from './find-tools.js';
import { shapesOfSchema, type SchemaNode } from './shapes.js';

export interface CompareOptions {
  /** The app's module: its source, or what that compiles to. */
  readonly entry: string;
  readonly tsconfig?: string;
  readonly tools: readonly ToolSpec[];
}

export interface Finding {
  tool: string;
  /** `file:line Class.member` */
  place: string;
  message: string;
  severity: Severity;
}

const TYPESCRIPT = /\.[cm]?tsx?$/;

/** Compares each reflected schema with the compiler's view of its class. `compared` names the tools that have both. */
export async function compareWithTypes(options: CompareOptions): Promise<{ findings: Finding[]; compared: string[] }> {
  const ts = await loadPeer('typescript', 'Comparing schemas with types', () => import('typescript'));
  if (typeof ts.createProgram !== 'function') {
    throw new Error(`TypeScript ${ts.version} has no compiler API to compare types with. Install TypeScript 5.9 or 6.`);
  }
  const program = programOf(ts, resolve(options.entry), options.tsconfig);
  const view = { ts, checker: program?.getTypeChecker() as ts.TypeChecker };
  const declared = program ? findTools(view, program.getSourceFiles()) : [];

  const findings: Finding[] = [];
  const compared: string[] = [];
  for (const spec of options.tools) {
    const report = (severity: Severity, place: string, message: string): void => {
      const isKnown = findings.some((old) => old.tool === spec.name && old.place === place && old.message === message);
      if (!isKnown) findings.push({ tool: spec.name, place, message, severity });
    };
    const [tool, ...rivals] = declarationsOf(spec, declared);
    if (tool && rivals.length > 0) {
      const places = rivals.map(({ place }) => place).join(', ');
      report('warning', tool.place, `It was not compared, because ${places} may be the same tool. Rename one.`);
    } else if (tool?.input) {
      const root = spec.inputSchema as SchemaNode;
      const [shape] = shapesOfSchema(root, root);
      const schema = { properties: {}, ...shape?.schema };
      compareDto({ ...view, root, seen: new Map(), report }, schema, tool.input, tool.isClass);
      compared.push(spec.name);
    }
  }
  return { findings, compared };
}

function declarationsOf(spec: ToolSpec, declared: readonly DeclaredTool[]): DeclaredTool[] {
  const named = declared.filter(({ name }) => name === spec.name);
  if (named.length === 1) return named;
  const candidates = named.length > 0 ? named : declared.filter(({ name }) => name === undefined);
  const described = candidates.filter(({ description }) => description === spec.description);
  return described.length > 0 ? described : named;
}

/** Nothing for an app that is written in JavaScript. */
function programOf(ts: Compiler, entry: string, tsconfig: string | undefined): ts.Program | undefined {
  if (!existsSync(entry)) throw new Error(`${entry}: there is no such file. Give the path of the app's module.`);
  const nearest = readConfig(ts, entry, tsconfig);
  // A configuration that only lists projects has no sources of its own.
  const projects = nearest?.fileNames.length
    ? [nearest]
    : (nearest?.projectReferences ?? []).flatMap(({ path }) => readConfig(ts, entry, path) ?? []);
  const sourceIn = (project: ts.ParsedCommandLine): string | undefined =>
    project.fileNames.find((file) => resolve(file) === entry || compilesTo(ts, project, file, entry));
  const config = projects.find(sourceIn) ?? projects[0];
  const source = TYPESCRIPT.test(entry) ? entry : config && sourceIn(config);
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
  if (TYPESCRIPT.test(output)) return false;
  return ts.getOutputFileNames(project, file, false).some((name) => resolve(name) === output);
}
