import { labelOf, PtylineError, sessionNamedIn, type Call, type Role } from '@ptyline/protocol';
import { userOf, type Context } from '../context.ts';
import { findPlace } from '../files/places.ts';
import { findHost } from '../hosts/directory.ts';
import { findKnown } from '../recordings/directory.ts';
import type { Relay } from '../relay.ts';
import { scopeOf } from '../sessions/registry.ts';
import { authoriseUnstarted } from '../sessions/unstarted.ts';
import { findWorkspace, mustHaveRole } from '../workspaces/directory.ts';
import { authoriseGuest } from './authorise-guest.ts';
import { Concealed, onlyObserves, rightsOn } from './rights.ts';

/** Checks a method's declared permission, and notes in the context what it was checked against. */
export async function authorise(relay: Relay, call: Call, context: Context): Promise<void> {
  const { name, input } = call;
  const { permission, agents } = call.method;
  if (permission === 'anyone') return;
  const { db, registry } = relay;
  const principal = userOf(context);
  if (principal.guest) return authoriseGuest(relay, call, principal.guest, context);
  const forbidden = (why: string): PtylineError => new PtylineError('forbidden', why);
  if (principal.agent && !agents) throw forbidden(`An agent cannot call ${name}. That takes a person.`);
  switch (permission) {
    case 'user':
      return;
    case 'local':
      throw forbidden(`${name} is served only on a host's own socket.`);
    case 'relay:admin':
      if (!principal.user.admin) throw forbidden('Only a relay admin can do that.');
      return;
    case 'workspace:observer':
    case 'workspace:operator':
    case 'workspace:admin': {
      const workspace = await findWorkspace(db, principal, String(input.workspace), context.scope);
      mustHaveRole(principal, workspace, permission.slice('workspace:'.length) as Role);
      context.found.workspace = workspace;
      return;
    }
    case 'host:owner': {
      const host = await findHost(db, principal, String(input.host), context.scope);
      if (host.ownerId !== principal.user.id) throw forbidden(`Only the owner of the host ${host.name} can do that.`);
      context.found.host = host;
      return;
    }
    case 'place:operator': {
      const ref = { place: String(input.place), workspace: input.workspace as string | undefined };
      context.found.place = await findPlace(db, principal, ref, context.scope);
      return;
    }
    case 'session:observer':
    case 'session:operator':
    case 'session:manager': {
      const ref = String(sessionNamedIn(input));
      if (input.run === ref)
        throw new Concealed(`There is no run "${ref}". A run's handle starts with r_, and comes from exec or run.`);
      if (input.run && !registry.get(ref) && (await authoriseUnstarted(relay, call, context))) return;
      const session = registry.find(principal, ref, context.scope);
      const can = rightsOn(principal, session);
      Object.assign(context.scope, scopeOf(session));
      if ((principal.onlySession ?? session.id) !== session.id)
        throw forbidden(`This conversation is about another session, so ${session.report.name} is out of its reach.`);
      if (permission !== 'session:observer' && !can?.control) {
        if (principal.agent) throw onlyObserves(principal, session.workspace);
        const { controller } = session.report;
        throw forbidden(
          `You are an observer in ${session.workspace.name}, so you can only watch${controller ? `; ${labelOf(controller)} has control` : ''}. A workspace admin can make you an operator.`,
        );
      }
      if (permission === 'session:manager' && !can?.manage)
        throw forbidden(
          `Only its owner, ${session.owner.name}, or a workspace admin can do that to ${session.report.name}.`,
        );
      context.found.session = session;
      return;
    }
    case 'recording:observer':
    case 'recording:manager':
    case 'recording:admin': {
      const session = await findKnown(relay, principal, String(input.recording), context.scope);
      if (permission === 'recording:admin') mustHaveRole(principal, session.workspace, 'admin');
      if (permission === 'recording:manager' && !rightsOn(principal, session)?.manage)
        throw forbidden(`Only its owner, ${session.owner.name}, or a workspace admin can do that to ${session.name}.`);
      context.found.recording = session;
      return;
    }
    default:
      throw forbidden(`Nobody has the permission ${String(permission satisfies never)}.`);
  }
}
