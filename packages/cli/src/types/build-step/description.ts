import type ts from 'typescript';
import type { ClassList } from './class-list.js';
import type { Reader } from './describe-value.js';

/** What the steps that describe an app share. */
export interface Description extends Reader {
  readonly classes: ClassList;
  /** Tells the developer of something that gets no type. */
  warn(node: ts.Node, member: string | undefined, message: string): void;
}
