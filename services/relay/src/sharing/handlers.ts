import { newId, PtylineError, SHARING } from '@ptyline/protocol';
import { and, eq, isNull } from 'drizzle-orm';
import { NO_FLOOR } from '../access/floor.ts';
import { loadPrincipal } from '../access/principal.ts';
import { Concealed, rightsOn } from '../access/rights.ts';
import { loopbackWarning } from '../auth/loopback.ts';
import { found, userOf, type Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { layFloor } from '../sessions/present.ts';
import { scopeOf } from '../sessions/registry.ts';
import { invites } from '../store/sharing-schema.ts';
import { admissionHandlers } from './admission.ts';
import { describeInvite, guestsOf, hashOf, liveInvites, managedBy, newSecret } from './directory.ts';
import { joinHandlers } from './join.ts';

export function sharingHandlers(relay: Relay): Handlers<'invite' | 'guest'> {
  const { db, registry } = relay;
  return {
    ...joinHandlers(relay),
    ...admissionHandlers(relay),

    async 'invite.create'({ control, history, ttlMs, attended }, context) {
      const [{ user, credential }, session] = [userOf(context), found(context, 'session')];
      const floor = history ? NO_FLOOR : await layFloor(relay, context);
      const secret = newSecret();
      // Like a token, a link does not outlast the token that made it.
      const parent = credential.kind === 'api' ? credential : null;
      const row = {
        ...{ id: newId('i'), hash: hashOf(secret), sessionId: session.id, issuerId: user.id },
        ...{ credentialId: parent?.id ?? null, control, history, attended, ending: null },
        ...{ floorCursor: floor.cursor, floorOffset: floor.offset, createdAt: new Date() },
        expiresAt: new Date(Math.min(Date.now() + ttlMs, parent?.expiresAt.getTime() ?? Infinity)),
      };
      const created = await context.commit(async (tx) => {
        // It may have been revoked while the host answered.
        await loadPrincipal(tx, credential.id, Infinity);
        if ((await liveInvites(tx, [session])).length >= SHARING.linksPerSession)
          throw new PtylineError(
            'conflict',
            `A session has at most ${SHARING.linksPerSession} links, and one link admits many. See them with: ptyline invite list`,
          );
        await tx.insert(invites).values(row);
        return describeInvite(relay, { ...row, issuerName: user.name }, session, []);
      });
      await relay.invites.review();
      // The secret is in the fragment, which a browser sends to no server, proxy or referrer.
      return { ...created, link: `${relay.url}/join#${secret}`, warning: loopbackWarning(relay.url) ?? null };
    },

    async 'invite.list'({ session: ref }, context) {
      const live = await liveInvites(db, managedBy(relay, context, ref));
      const joined = await guestsOf(db, live);
      return live.flatMap((invite) => {
        const session = registry.get(invite.sessionId);
        return session ? [describeInvite(relay, invite, session, joined)] : [];
      });
    },

    async 'invite.revoke'({ id, left }, context) {
      const principal = userOf(context);
      const [invite] = await db.select().from(invites).where(eq(invites.id, id));
      const session = invite && registry.get(invite.sessionId);
      if (session) Object.assign(context.scope, scopeOf(session));
      if (!invite || (invite.issuerId !== principal.user.id && !(session && rightsOn(principal, session)?.manage)))
        throw new Concealed(`There is no link ${id} that you can revoke. List them with: ptyline invite list`);
      if (invite.ending) return { id };
      await context.commit(async (tx) => {
        const open = and(eq(invites.id, id), isNull(invites.ending));
        await tx
          .update(invites)
          .set({ ending: left ? 'left' : 'revoked' })
          .where(open);
        return {};
      });
      await relay.invites.enforce([invite.sessionId]);
      return { id };
    },
  };
}
