import { resolve } from 'node:path';
import type { ToolSpec } from '@countersign/core';
import { throwMissingPeer } from '@countersign/core/internal';
import type ts from 'typescript';
import { compareDto, type Severity } from './compare-dto.js';
import { findTools, type DeclaredTool } from './find-tools.js';
import { programOf } from './program-of.js';
import { shapesOfSchema, type SchemaNode } from './shapes.js';

interface CompareOptions {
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

/** Compares each reflected schema with the compiler's view of its class. `compared` names the tools that have both. */
export async function compareWithTypes(options: CompareOptions): Promise<{ findings: Finding[]; compared: string[] }> {
  const loaded = await import('typescript').catch(
    throwMissingPeer('Comparing schemas with types', '--save-dev typescript'),
  );
  const ts = loaded.default ?? loaded;
  if (typeof ts.createProgram !== 'function') {
    throw new Error(
      `TypeScript ${ts.version} has no compiler API to compare types with. Install TypeScript 5.8, 5.9 or 6.`,
    );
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
    } else if (tool && tool.inputs.dtos.length > 0) {
      const root = spec.inputSchema as SchemaNode;
      const [shape] = shapesOfSchema(root, root);
      const schema = { properties: {}, ...shape?.schema };
      const place = { holdsState: tool.isClass, otherKeys: tool.inputs.otherKeys };
      for (const dto of tool.inputs.dtos) compareDto({ ...view, root, seen: new Map(), report }, schema, dto, place);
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
