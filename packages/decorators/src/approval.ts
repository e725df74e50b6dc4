import type { ApprovalPolicy } from '@countersign/core';
import { declareApproval } from '@countersign/core/internal';
import { requireParentheses, siteOf, type ClassOrMethodDecorator } from './decorator-site.js';

/** Makes calls of a tool, or of every tool of a class, wait for a person. With no policy, every call waits. */
export function Approval<Input = unknown>(policy?: ApprovalPolicy<Input>): ClassOrMethodDecorator;
export function Approval(...args: unknown[]): ClassOrMethodDecorator {
  requireParentheses('Approval', args);
  const [policy = 'always'] = args;
  return (...target: unknown[]): void => {
    const { kind, prototype, member, place } = siteOf('Approval', target);
    if (kind !== 'class' && kind !== 'method') {
      throw new TypeError(
        `${place}: @Approval cannot guard this ${kind}. Put it on a tool's class or instance method.`,
      );
    }
    declareApproval(prototype, member, policy);
  };
}
