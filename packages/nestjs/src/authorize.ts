import type { JsonObject, Principal, ToolSpec } from '@countersign/core';
import type { Logger } from '@nestjs/common';
import type { CallScope, Site } from './call-scope.js';
import type { CallScopes, OpenCheck } from './call-scopes.js';
import type { Dependency } from './container.js';
import type { Guards, Verdict } from './guards.js';
import { fillRequest } from './routes/fill-request.js';
import { hideArguments } from './routes/hide-arguments.js';
import { missingParameterIssues } from './routes/missing-parameters.js';
import type { HttpRoute } from './routes/route.js';

interface Guarded {
  readonly spec: ToolSpec;
  readonly site: Site;
  readonly guards: () => Dependency[];
}

/** Asks one tool's guards. A route's are asked twice for a call: without its arguments, and then with them. */
export class Authorizer {
  private readonly warnedOf = new Set<string>();

  constructor(
    private readonly tool: Guarded,
    private readonly route: HttpRoute | undefined,
    private readonly services: { readonly scopes: CallScopes; readonly guards: Guards; readonly logger: Logger },
  ) {}

  /** Whether the caller may use the tool at all. It decides what is listed, and is a call's first check. */
  async allowsTool(principal: Principal | undefined): Promise<boolean> {
    const { route, tool, services } = this;
    if (!route) return (await this.judge(principal, () => {})) === true;
    const scope = await services.scopes.open(tool.spec, principal);
    if (!scope) return false;
    const neededArguments = hideArguments(scope.request, route);
    return (await services.guards.allow(tool.site, tool.guards(), scope, { neededArguments })) === true;
  }

  allowsArguments(args: JsonObject, principal: Principal | undefined): Promise<Verdict> {
    return this.judge(principal, (scope) => this.fill(scope, args));
  }

  /** A new scope for a call that has passed its checks, if the guards still allow it. */
  async reopen(principal: Principal | undefined, callId: string): Promise<CallScope | undefined> {
    const { route, tool, services } = this;
    const scope = await services.scopes.open(tool.spec, principal, callId);
    if (scope && route) this.fill(scope, {});
    return scope && (await services.guards.allow(tool.site, tool.guards(), scope, {})) === true ? scope : undefined;
  }

  private fill({ request }: CallScope, args: JsonObject): void {
    fillRequest(request, this.route!, args, (key) => {
      if (this.warnedOf.has(key)) return;
      this.warnedOf.add(key);
      this.services.logger.warn(
        `${this.tool.site.place}: the app read the path parameter "${key}", which this call left out. ` +
          `To require it, add @Param('${key}') to the handler.`,
      );
    });
  }

  /** The rest of the check runs in the guards' scope, so that it sees what they have left on the request. */
  private async judge(principal: Principal | undefined, prepare: (scope: CallScope) => void): Promise<Verdict> {
    const { spec, site, guards } = this.tool;
    const check = this.services.scopes.current(spec, principal);
    const scope = await this.services.scopes.open(spec, principal, check?.callId);
    if (!scope) return false;
    prepare(scope);
    if (check) check.scope = scope;
    const verdict = await this.services.guards.allow(site, guards(), scope, { counts: takeCount(check) });
    const [missing] = verdict === true ? [] : missingParameterIssues(scope.request);
    return missing ? `${missing.path!.join()} ${missing.message}.` : verdict;
  }
}

/** True once for each call, and never for a listing or a review. */
function takeCount(check: OpenCheck | undefined): boolean {
  if (check?.purpose !== 'call' || check.isCounted) return false;
  check.isCounted = true;
  return true;
}
