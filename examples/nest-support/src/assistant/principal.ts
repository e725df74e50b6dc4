import type { Principal } from '@countersign/core';
import type { User } from '../auth/user.entity.js';

/** A principal is stored with each call, so it holds these three fields and not the whole entity. */
export function principalOf({ id, tenant, roles }: User): Principal {
  return { id, tenant, roles };
}
