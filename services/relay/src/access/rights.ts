import { hasCode, PtylineError, type Role, type Session } from '@ptyline/protocol';
import type { Placed } from '../sessions/registry.ts';
import type { Principal } from './principal.ts';

const RANK: Record<Role, number> = { observer: 1, operator: 2, admin: 3 };

/** A refusal that reads as "not found", so that it does not tell an outsider what exists. */
export class Concealed extends PtylineError {
  constructor(message: string) {
    super('not_found', message);
  }
}

/** A look-up in a handler, whose "not found" is audited as it would be during authorisation. */
export function concealing<T>(find: () => T): T {
  try {
    return find();
  } catch (error) {
    throw hasCode(error, 'not_found') ? new Concealed(error.message) : error;
  }
}

export function atLeast(role: Role | undefined, needed: Role): boolean {
  return role !== undefined && RANK[role] >= RANK[needed];
}

/** Null if the caller may not even watch. The relay admin role counts for nothing here. */
export function rightsOn(
  { user, agent, guest, roles }: Principal,
  { id, workspace, owner, agentId }: Pick<Placed, 'id' | 'workspace' | 'owner' | 'agentId'>,
): Session['can'] | null {
  if (guest) return guest.invite.sessionId === id ? { control: guest.admission === 'admitted', manage: false } : null;
  const role = roles.get(workspace.id);
  if (!role) return null;
  const control = atLeast(role, 'operator');
  return { control, manage: role === 'admin' || (control && (agent ? agentId === agent.id : owner.id === user.id)) };
}

/** The refusal for an agent that may only watch a workspace. */
export function onlyObserves({ agent, user }: Principal, workspace: { id: string; name: string }): PtylineError {
  const why =
    agent?.policies.get(workspace.id) === 'observe'
      ? 'your policy there is observe'
      : `${user.name}, your user, is an observer there`;
  return new PtylineError('forbidden', `You can only watch in ${workspace.name}: ${why}.`);
}

/** True for a guest, and for an agent that acts in this workspace only on a person's word. */
export function asks({ agent, guest }: Principal, workspace: { id: string }): boolean {
  return guest !== undefined || (agent !== null && agent.policies.get(workspace.id) !== 'auto');
}
