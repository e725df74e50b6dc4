// The one way from a proposed call to its handler, whoever proposed it.
import { race } from '../ports/race.js';
import type { Drive } from '../run/drive.js';
import type { CallState } from '../state/call.js';
import { checkSpan, executeSpan } from '../views/spans.js';
import { applyPolicy } from './apply-policy.js';
import { authorize } from './authorize.js';
import { claim, type ClearedCall } from './claim.js';
import { execute } from './execute.js';
import { denied, failed } from './outcomes.js';
import { record } from './record.js';
import { refuseUnresolved, resolve } from './resolve.js';
import { validate } from './validate.js';
import { refuse, type Verdict } from './verdict.js';

/** Steps 1 to 5: resolve, authorise, parse, validate and apply the policy. An approved call passes them again. */
async function check(drive: Drive, call: CallState): Promise<Verdict> {
  const { env } = drive;
  if (call.request && !env.signer.verifies(call)) {
    return refuse(denied(env, 'changed', 'its request or decision does not carry a valid signature.'));
  }
  const principals = await drive.principalsOf(call);
  if (!principals) return refuse(denied(env, 'forbidden', 'the requester no longer has access.'));
  const [principal] = principals;

  const tool = resolve(env, call);
  if (!tool) return refuseUnresolved(env, call, principal);
  if (call.started && !tool.spec.idempotent && !tool.spec.readOnly) {
    return refuse(denied(env, 'changed', 'its tool may no longer be run twice.'));
  }
  return env.around({ callId: call.id, tool: tool.spec, principal }, async () => {
    const forbidden = await authorize(env, call, tool, principals);
    if (forbidden) return forbidden;
    const valid = await validate(drive, call, tool, principal);
    if ('kind' in valid) return valid;
    return applyPolicy(drive, { call, tool, principal, valid });
  });
}

/** The verdict on a call, or undefined if the caller gave up first. A check that hangs refuses the call. */
export async function prepare(drive: Drive, call: CallState): Promise<Verdict | undefined> {
  const checking = drive.env.traced(
    () => checkSpan(call),
    () => check(drive, call),
  );
  const first = await race(checking, drive.patienceMs, drive.halt);
  if (first !== 'timeout') return first === 'cancelled' ? undefined : first.value;
  return refuse(failed(drive.env, 'policy_failed', 'This call did not run: its checks did not finish in time.'));
}

/** Steps 6 to 8, for calls that run together: claim, execute, then encode and record. False if the claim was lost. */
export async function perform(drive: Drive, calls: readonly ClearedCall[]): Promise<boolean> {
  const started = await claim(drive, calls);
  if (!started) return false;
  const endings = await Promise.allSettled(
    calls.map((one, i) =>
      drive.env.traced(
        () => executeSpan(one.call, () => drive.state.calls.get(one.call.id) ?? one.call),
        async () => record(drive, one, started[i]!, await execute(drive, one, started[i]!)),
      ),
    ),
  );
  for (const ending of endings) if (ending.status === 'rejected') throw ending.reason;
  return true;
}
