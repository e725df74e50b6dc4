import { CountersignError } from '@countersign/core';
import { messageOf } from '@countersign/core/internal';
import { HttpStatus, type CanActivate, type Logger } from '@nestjs/common';
import { isObservable, lastValueFrom } from 'rxjs';
import type { CallScope, Site } from './call-scope.js';
import type { Dependency } from './container.js';
import { isClientError, isTryLater } from './http-errors.js';

const fixFor = (name: string): string =>
  'A tool call has request.user, and no headers, session or token. ' +
  `If the guard only authenticates, pass skipGuards: [${name}] to CountersignModule, and refreshPrincipal to notice ` +
  'a user who has lost access. Otherwise branch on isToolCall(context) in the guard.';

export class Guards {
  private readonly warned = new Set<string>();

  constructor(
    private readonly skipped: readonly unknown[],
    private readonly logger: Logger,
  ) {
    if (Array.isArray(skipped) && skipped.every((type) => typeof type === 'function')) return;
    const message =
      'CountersignModule: skipGuards must be a list of guard classes. If one is undefined, look for a circular import.';
    throw new CountersignError('invalid_setup', message);
  }

  /** Asks each guard in turn, until one refuses. Rejects if one throws 408, 429, or anything but a 4xx. */
  async allow(site: Site, guards: readonly Dependency[], scope: CallScope): Promise<boolean> {
    for (const guard of guards) {
      // A call with no principal has not been authenticated, so no guard is skipped for it.
      if (scope.principal && this.skipped.includes(guard.type)) continue;
      if (!(await this.ask(guard, site, scope))) return false;
      if (site.asOverridden && !(await this.ask(guard, site.asOverridden, scope))) return false;
    }
    return true;
  }

  private async ask(guard: Dependency, site: Site, scope: CallScope): Promise<boolean> {
    const readsBefore = scope.credentialReads;
    let isUnauthenticated = false;
    try {
      const answer = await ((await guard.get(scope)) as CanActivate).canActivate(scope.contextAt(site));
      if (isObservable(answer) ? await lastValueFrom(answer) : answer) return true;
    } catch (cause) {
      if (!isClientError(cause)) {
        const message = `${site.place}: the guard ${guard.name} threw "${messageOf(cause)}", so the tool is refused.`;
        throw new Error(`${message} ${fixFor(guard.name)}`, { cause });
      }
      if (isTryLater(cause)) {
        const message = `${site.place}: the guard ${guard.name} threw ${cause.getStatus()}, so the call cannot run now.`;
        throw new Error(`${message} If the guard limits HTTP requests only, list it in skipGuards.`, { cause });
      }
      isUnauthenticated = cause.getStatus() === HttpStatus.UNAUTHORIZED;
    }
    const wantsCredentials = isUnauthenticated || scope.credentialReads > readsBefore;
    if (scope.principal && wantsCredentials && !this.warned.has(guard.name)) {
      this.warned.add(guard.name);
      this.logger.warn(
        `${site.place}: the guard ${guard.name} refused a caller as unauthenticated. ${fixFor(guard.name)}`,
      );
    }
    return false;
  }
}
