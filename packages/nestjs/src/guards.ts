import { CountersignError } from '@countersign/core';
import { messageOf } from '@countersign/core/internal';
import { RateLimitError } from '@countersign/loop/internal';
import { HttpStatus, type CanActivate, type HttpException, type Logger } from '@nestjs/common';
import { isObservable, lastValueFrom } from 'rxjs';
import type { CallScope, Site } from './call-scope.js';
import type { Dependency } from './container.js';
import { isClientError, isRefusal, messagesOf } from './http-errors.js';
import { isThrottler, requestForThrottler } from './rate-limits.js';

const WHAT_IT_GETS =
  "A tool call has the principal as request.user, and no token, session or header. CountersignModule's request option " +
  'adds what a guard expects, and its context option fills an async context, such as that of nestjs-cls.';

/** Only for a guard that has asked for a credential. Skipping one that authorises would open the tool to everyone. */
const skipAdvice = (name: string): string =>
  `A tool call has no token. If the guard only authenticates, pass skipGuards: [${name}] to CountersignModule, and ` +
  'refreshPrincipal to notice a user who has lost access. Otherwise branch on isToolCall(context) in the guard.';

/** Why guards are being asked. */
export interface Occasion {
  /** A call is being made, and rate limits have not counted it yet. */
  readonly counts?: boolean;
  /** Where the request lacks its arguments: whether the guard that has just answered needed them to do so. */
  readonly neededArguments?: (hasAllowed: boolean) => boolean;
}

interface Answer {
  readonly isAllowed: boolean;
  readonly wantsCredentials: boolean;
  readonly thrown?: { readonly error: unknown };
}

/** True, false, or a refusal with what an HTTP client would have been told of the request. */
export type Verdict = boolean | string;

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
  async allow(site: Site, guards: readonly Dependency[], scope: CallScope, occasion: Occasion): Promise<Verdict> {
    for (const guard of guards) {
      // A call with no principal has not been authenticated, so no guard is skipped for it.
      if (scope.principal && this.skipped.includes(guard.type)) continue;
      const isLimit = isThrottler(guard.type);
      if (isLimit && !occasion.counts) continue;
      for (const shown of site.asOverridden && !isLimit ? [site, site.asOverridden] : [site]) {
        const { isAllowed, wantsCredentials, thrown } = await ask(guard, shown, scope);
        // Later guards may rely on what this one would have put on the request. All of them judge the call itself.
        if (occasion.neededArguments?.(isAllowed)) return true;
        if (isAllowed) continue;
        if (thrown && !isRefusal(thrown.error)) throw failureOf(guard, site, thrown.error, wantsCredentials);
        if (scope.principal && wantsCredentials) this.warnOnce(guard, site);
        return thrown && isAboutRequest(thrown.error) ? messagesOf(thrown.error).join('; ') : false;
      }
    }
    return true;
  }

  private warnOnce({ name }: Dependency, { place }: Site): void {
    if (this.warned.has(name)) return;
    this.warned.add(name);
    this.logger.warn(`${place}: the guard ${name} refused a caller as unauthenticated. ${skipAdvice(name)}`);
  }
}

async function ask(guard: Dependency, site: Site, scope: CallScope): Promise<Answer> {
  const readsBefore = scope.credentialReads;
  const context = scope.contextAt(site, isThrottler(guard.type) ? requestForThrottler(scope) : scope.request);
  try {
    const answer = await ((await guard.get(scope)) as CanActivate).canActivate(context);
    const isAllowed = Boolean(isObservable(answer) ? await lastValueFrom(answer) : answer);
    return { isAllowed, wantsCredentials: scope.credentialReads > readsBefore };
  } catch (error) {
    const isUnauthenticated = isClientError(error) && error.getStatus() === HttpStatus.UNAUTHORIZED;
    const wantsCredentials = isUnauthenticated || scope.credentialReads > readsBefore;
    return { isAllowed: false, wantsCredentials, thrown: { error } };
  }
}

/** Such as the 404 of a guard that loads a row. Why a caller is not allowed is not the model's to know. */
const isAboutRequest = (error: unknown): error is HttpException =>
  isClientError(error) && ![HttpStatus.UNAUTHORIZED, HttpStatus.FORBIDDEN].includes(error.getStatus());

function failureOf({ name, type }: Dependency, { place }: Site, cause: unknown, wantsCredentials: boolean): Error {
  if (!isClientError(cause)) {
    const message = `${place}: the guard ${name} threw "${messageOf(cause)}", so the tool is refused.`;
    return new Error(`${message} ${wantsCredentials ? skipAdvice(name) : WHAT_IT_GETS}`, { cause });
  }
  const message = `${place}: the guard ${name} threw ${cause.getStatus()}, so the call cannot run now.`;
  if (isThrottler(type)) return new RateLimitError(message, { cause });
  return new Error(`${message} If the guard limits HTTP requests only, list it in skipGuards.`, { cause });
}
