import type { ApprovalPolicy } from '@countersign/core';
import { declareApproval } from '@countersign/core/internal';
import { requireParentheses, siteOf, type ClassOrMethodDecorator } from './decorator-site.js';
import { trackWrappers } from './track-wrappers.js';

/** Makes calls of a tool, or of every tool of a class, wait for a person. With no policy, every call waits. */
export function Approval<Input = unknown>(policy?: ApprovalPolicy<Input>): ClassOrMethodDecorator;
export function Approval(...args: unknown[]): ClassOrMethodDecorator {
  const [policy = 'always'] = args;
  // A predicate class arrives as the decorated class does when the parentheses are missing.
  const isCondition = args.length === 1 && typeof policy === 'function' && 'needsApproval' in (policy.prototype ?? {});
  if (!isCondition) requireParentheses('Approval', args);
  return (...target: unknown[]): void => {
    const { kind, prototype, member, place } = siteOf('Approval', target);
    if (kind !== 'class' && kind !== 'method') {
      throw new TypeError(
        `${place}: @Approval cannot guard this ${kind}. Put it on a tool's class or instance method.`,
      );
    }
    if (member !== undefined) trackWrappers(prototype, member, target[2] as PropertyDescriptor);
    declareApproval(prototype, member, policy);
  };
}
