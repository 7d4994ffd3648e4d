import { PtylineError, type Role, type Session } from '@ptyline/protocol';
import type { Placed } from '../sessions/registry.ts';
import type { Principal } from './principal.ts';

const RANK: Record<Role, number> = { observer: 1, operator: 2, admin: 3 };

/** A refusal that reads as "not found", so that it does not tell an outsider what exists. */
export class Concealed extends PtylineError {
  constructor(message: string) {
    super('not_found', message);
  }
}

export function atLeast(role: Role | undefined, needed: Role): boolean {
  return role !== undefined && RANK[role] >= RANK[needed];
}

/** Null if the user may not even watch. The relay admin role counts for nothing here. */
export function rightsOn({ user, roles }: Principal, { workspace, owner }: Placed): Session['can'] | null {
  const role = roles.get(workspace.id);
  if (!role) return null;
  const control = atLeast(role, 'operator');
  return { control, manage: role === 'admin' || (control && owner.id === user.id) };
}
