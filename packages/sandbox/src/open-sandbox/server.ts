import type { ConnectionConfigOptions, Sandbox } from '@alibaba-group/opensandbox';
import { CountersignError, ToolError } from '@countersign/core';
import { throwMissingPeer } from '@countersign/core/internal';
import type { OpenSandboxOptions } from './options.js';

const ONE_DAY_SECONDS = 86_400;
const REMOVED_STATES: ReadonlySet<string> = new Set(['Stopping', 'Terminated', 'Deleting', 'Deleted']);
const ENDED_STATES: ReadonlySet<string> = new Set([...REMOVED_STATES, 'Failed', 'Error']);

export const goneError = (): ToolError =>
  new ToolError('The workspace is gone: its sandbox expired or was destroyed. Start a new session to get a new one.');

export async function createSandbox(options: OpenSandboxOptions): Promise<Sandbox> {
  const { image, env, resources, network = [], lifetimeSeconds = ONE_DAY_SECONDS } = options;
  const sdk = await loadSdk();
  try {
    return await sdk.Sandbox.create({
      connectionConfig: connectionOf(options),
      image,
      timeoutSeconds: lifetimeSeconds,
      ...(env && { env }),
      ...(resources && { resource: resources }),
      ...(network !== 'server-default' && {
        networkPolicy: { defaultAction: 'deny', egress: network.map((target) => ({ action: 'allow', target })) },
      }),
    });
  } catch (cause) {
    throw serverFailure(options, 'create', cause);
  }
}

export async function findSandbox(options: OpenSandboxOptions, sandboxId: string): Promise<Sandbox> {
  const sdk = await loadSdk();
  const connectionConfig = connectionOf(options);
  const manager = sdk.SandboxManager.create({ connectionConfig });
  try {
    // A sandbox that has ended can still have an address, so its state is asked first.
    const { state } = (await manager.getSandboxInfo(sandboxId)).status;
    if (state === 'Paused') return await sdk.Sandbox.resume({ connectionConfig, sandboxId });
    if (!ENDED_STATES.has(state)) {
      return await sdk.Sandbox.connect({ connectionConfig, sandboxId, skipHealthCheck: state === 'Running' });
    }
  } catch (cause) {
    if (!isNotFound(cause)) throw serverFailure(options, 'find', cause);
  } finally {
    await manager.close();
  }
  throw goneError();
}

export async function removeSandbox(options: OpenSandboxOptions, sandboxId: string): Promise<void> {
  const manager = (await loadSdk()).SandboxManager.create({ connectionConfig: connectionOf(options) });
  try {
    await manager.killSandbox(sandboxId);
  } catch (cause) {
    if (isNotFound(cause)) return;
    // A server may refuse to remove a sandbox that is already being removed.
    const isRemoved = await manager
      .getSandboxInfo(sandboxId)
      .then(({ status }) => REMOVED_STATES.has(status.state), isNotFound);
    if (!isRemoved) throw serverFailure(options, 'remove', cause);
  } finally {
    await manager.close();
  }
}

const loadSdk = () =>
  import('@alibaba-group/opensandbox').catch(throwMissingPeer('openSandbox', '@alibaba-group/opensandbox@0.1'));

function connectionOf({ url, apiKey, useServerProxy = false }: OpenSandboxOptions): ConnectionConfigOptions {
  return { domain: url, useServerProxy, disableMetrics: true, ...(apiKey !== undefined && { apiKey }) };
}

function isNotFound(error: unknown): boolean {
  return (error as { statusCode?: number } | undefined)?.statusCode === 404;
}

function serverFailure({ url }: OpenSandboxOptions, verb: string, cause: unknown): CountersignError {
  const reason = (cause as Error | undefined)?.message ?? String(cause);
  return new CountersignError(
    'no_sandbox',
    `openSandbox: ${new URL(url).origin} could not ${verb} the sandbox (${reason}). Check the server, url and apiKey.`,
    { cause },
  );
}
