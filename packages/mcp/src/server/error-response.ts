/** JSON-RPC's error codes. */
export const RPC_ERROR = { server: -32000, sessionNotFound: -32001, internal: -32603, parse: -32700 } as const;

/** An HTTP error whose body is a JSON-RPC error. */
export function errorResponse(
  status: number,
  message: string,
  code: number = RPC_ERROR.server,
  headers: Record<string, string> = {},
): Response {
  return Response.json({ jsonrpc: '2.0', id: null, error: { code, message } }, { status, headers });
}
