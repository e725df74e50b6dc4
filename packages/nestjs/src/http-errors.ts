import { ToolError } from '@countersign/core';
import { HttpException, HttpStatus } from '@nestjs/common';

/** A 4xx, which was written for the client to read. */
export function isClientError(error: unknown): error is HttpException {
  return error instanceof HttpException && error.getStatus() >= 400 && error.getStatus() < 500;
}

/** What an HTTP client would have been told. */
export function messagesOf(error: HttpException): string[] {
  const response = error.getResponse();
  const said: unknown =
    typeof response === 'string' ? response : ((response as { message?: unknown })?.message ?? response);
  const messages = [said ?? []].flat().map((item) => (typeof item === 'string' ? item : JSON.stringify(item)));
  return messages.length > 0 ? messages : [error.message];
}

/** Makes a 4xx readable for the model. The runtime masks anything else. */
export function forModel(error: unknown): unknown {
  return isClientError(error) ? new ToolError(messagesOf(error).join('; '), { cause: error }) : error;
}

/** These say "not now", which is no verdict on the caller. */
const TRY_LATER: ReadonlySet<number> = new Set([HttpStatus.REQUEST_TIMEOUT, HttpStatus.TOO_MANY_REQUESTS]);

export const isTryLater = (error: HttpException): boolean => TRY_LATER.has(error.getStatus());

/** A 4xx that refuses the call for good. */
export function isRefusal(error: unknown): error is HttpException {
  return isClientError(error) && !isTryLater(error);
}

/** `forModel`, for what is thrown before the handler starts. A `ToolError` there would spend the call's approval. */
export function forModelIfRefusal(error: unknown): unknown {
  return isRefusal(error) ? forModel(error) : error;
}
