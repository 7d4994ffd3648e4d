import { PtylineError } from '@ptyline/protocol';
import { loadPrincipal } from '../../access/principal.ts';
import { asks } from '../../access/rights.ts';
import { userOf, type Context } from '../../context.ts';
import type { Relay } from '../../relay.ts';
import { findPlace, idOf, targetOf, type Place } from '../places.ts';

/** Throws unless the caller still has the rights with which a transfer began. A login may outlast its short-lived token. */
export async function mustStillReach({ db }: Relay, context: Context, place: Place): Promise<void> {
  const [was, { workspace, profile }] = [userOf(context), place];
  if (context.connection?.peer.open === false) throw new PtylineError('disconnected', 'Its client has gone.');
  const now = await loadPrincipal(db, was.credential.id, Infinity);
  if (now.credential.expiresAt.getTime() <= Date.now()) throw new PtylineError('token_expired', 'The token expired.');
  const found = await findPlace(db, now, { place: idOf(place), workspace: workspace.id }, {});
  if (asks(now, workspace) && !asks(was, workspace))
    throw new PtylineError('forbidden', 'The agent must now ask first, so the transfer was stopped.');
  if (profile && targetOf(found.profile ?? profile) !== targetOf(profile))
    throw new PtylineError('conflict', `The profile ${profile.name} now leads elsewhere, so the transfer was stopped.`);
}
