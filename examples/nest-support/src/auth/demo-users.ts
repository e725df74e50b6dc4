// DEMO ONLY. The cookie is a user's id, unsigned, so anyone can be anyone. Replace this with your own authentication.
import type { IncomingHttpHeaders } from 'node:http';

export type Role = 'viewer' | 'support' | 'manager';

export interface User {
  readonly id: string;
  readonly tenant: string;
  readonly roles: readonly Role[];
}

export interface UserRequest {
  readonly user: User;
}

export const DEMO_COOKIE = 'demo_user';

export const DEMO_USERS: readonly User[] = [
  { id: 'sam', tenant: 'north', roles: ['support'] },
  { id: 'maria', tenant: 'north', roles: ['manager'] },
  { id: 'val', tenant: 'north', roles: ['viewer'] },
  { id: 'sofia', tenant: 'south', roles: ['support'] },
  { id: 'marco', tenant: 'south', roles: ['manager'] },
];

export function findUser(id: string | undefined): User | null {
  return DEMO_USERS.find((user) => user.id === id) ?? null;
}

export function signedInUser({ headers }: { headers: IncomingHttpHeaders }): User | null {
  const cookies = headers.cookie?.split(';').map((cookie) => cookie.trim().split('='));
  return findUser(cookies?.find(([name]) => name === DEMO_COOKIE)?.[1]);
}
