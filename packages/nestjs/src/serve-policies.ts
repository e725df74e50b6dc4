import {
  isPolicyClass,
  layersOf,
  type Binding,
  type FunctionRef,
  type PolicyFunction,
} from '@countersign/core/internal';
import type { Type } from '@nestjs/common';
import { forModelIfRefusal } from './http-errors.js';
import { watchPolicy } from './routes/watch-policy.js';
import type { Serving } from './serving.js';

const POLICY_METHODS = { predicate: 'needsApproval', 'approver rule': 'canApprove' } as const;

/** Turns each predicate or approver rule that is a class into a function that asks Nest for an instance. */
export function servePolicies(serving: Serving, functions: Binding['functions']): Binding['functions'] {
  const served = new Map(functions);
  for (const { value, approvers } of layersOf(serving.spec.approval)) {
    const ids = { predicate: value, 'approver rule': (approvers as Partial<FunctionRef> | undefined)?.value };
    for (const [role, id = ''] of Object.entries(ids)) {
      const type: unknown = functions.get(id);
      if (isPolicyClass(type)) served.set(id, policyOf(serving, type as Type, role as keyof typeof ids));
    }
    const { route, site, services } = serving;
    const predicate = served.get(value ?? '') as PolicyFunction | undefined;
    if (route && predicate) served.set(value!, watchPolicy(predicate, route, site.place, services.logger));
  }
  return served;
}

function policyOf(serving: Serving, type: Type, role: keyof typeof POLICY_METHODS): PolicyFunction {
  const { container, scopes } = serving.services;
  const method = POLICY_METHODS[role];
  const dependency = container.find(type, serving.host);
  serving.need(role, {
    ...dependency,
    async verify(scope) {
      await dependency.verify(scope);
      if (method in type.prototype || method in (await dependency.get(scope))) return;
      throw new Error(`has no ${method} method. Add it.`);
    },
  });
  return async (...args: unknown[]) => {
    try {
      const instance = await dependency.get(await scopes.require(serving.spec));
      return await Reflect.apply(Reflect.get(instance, method) as PolicyFunction, instance, args);
    } catch (error) {
      throw forModelIfRefusal(error);
    }
  };
}
