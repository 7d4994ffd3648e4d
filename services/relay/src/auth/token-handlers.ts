import { PtylineError } from '@ptyline/protocol';
import { and, asc, eq, gt, inArray, isNull, or } from 'drizzle-orm';
import { rightsChanged } from '../access/enforce.ts';
import { userOf, type Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { credentials, users } from '../store/schema.ts';
import { findUser } from './directory.ts';
import { issueToken, revokeCredentials } from './logins.ts';
import { useOf } from './use.ts';

const DEFAULT_TTL = 30 * 86_400_000;

export function tokenHandlers(relay: Relay): Handlers<'token'> {
  const { db, connections } = relay;
  return {
    async 'token.create'({ user: ref, ttlMs = DEFAULT_TTL, label, renews }, context) {
      const { user: issuer } = userOf(context);
      const user = ref === undefined ? issuer : await findUser(db, ref);
      context.scope.subjectId = user.id;
      if (user.id !== issuer.id && !issuer.admin)
        throw new PtylineError('forbidden', 'Only a relay admin can issue a token for another user.');
      const created = await context.commit(async (tx) => ({
        ...(await issueToken(relay, tx, userOf(context), ttlMs, { userId: user.id, label, renews })),
        user: user.name,
      }));
      connections.listChanged('tokens');
      return created;
    },

    async 'token.list'(_input, context) {
      const { user, credential: current } = userOf(context);
      const { connected } = await useOf(relay);
      const rows = await db
        .select()
        .from(credentials)
        .innerJoin(users, eq(users.id, credentials.userId))
        .where(
          and(
            user.admin ? undefined : eq(credentials.userId, user.id),
            isNull(credentials.revokedAt),
            isNull(credentials.agentId),
            or(gt(credentials.expiresAt, new Date()), inArray(credentials.id, [...connected])),
          ),
        )
        .orderBy(asc(credentials.createdAt));
      return rows.map(({ credentials: { id, kind, label, issuedBy, createdAt, expiresAt }, users: { name } }) => ({
        id,
        kind: kind === 'login' ? kind : 'api',
        label,
        issuedBy,
        user: name,
        createdAt: createdAt.toISOString(),
        expiresAt: expiresAt.toISOString(),
        current: id === current.id,
      }));
    },

    async 'token.revoke'({ id }, context) {
      const { user } = userOf(context);
      const [row] = await db
        .select()
        .from(credentials)
        .innerJoin(users, eq(users.id, credentials.userId))
        .where(eq(credentials.id, id));
      if (!row)
        throw new PtylineError('not_found', 'There is no token with that id. List them with: ptyline token list');
      context.scope.subjectId = row.users.id;
      if (row.users.id !== user.id && !user.admin)
        throw new PtylineError('forbidden', "Only a relay admin can revoke another user's token.");
      let affected: string[] = [];
      const revoked = await context.commit(
        async (tx) => ((affected = await revokeCredentials(tx, eq(credentials.id, id))), { id, user: row.users.name }),
      );
      await rightsChanged(relay, affected);
      return revoked;
    },
  };
}
