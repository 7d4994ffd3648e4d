import { PtylineError, type Output } from '@ptyline/protocol';
import { and, eq, gt, isNull, ne, type SQL } from 'drizzle-orm';
import { rightsChanged } from '../access/enforce.ts';
import type { Principal } from '../access/principal.ts';
import { userOf, type Handlers, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { credentials } from '../store/schema.ts';
import { dropCodes, SIGN_IN_CODES } from './codes.ts';
import { LOGIN_LIFETIME, revokeCredentials } from './logins.ts';
import { useOf } from './use.ts';

export function deviceHandlers(relay: Relay): Handlers<'device'> {
  const { db } = relay;

  const loginsOf = (userId: string): SQL[] => [
    eq(credentials.userId, userId),
    eq(credentials.kind, 'login'),
    gt(credentials.expiresAt, new Date()),
  ];

  async function list({ user, credential }: Principal): Promise<Output<'device.list'>> {
    const rows = await db
      .select()
      .from(credentials)
      .where(and(...loginsOf(user.id), isNull(credentials.revokedAt)));
    const ids = rows.map(({ id }) => id);
    const [{ connected, lastUse }, now] = [await useOf(relay, ids), Date.now()];
    return rows
      .map(({ id, label, createdAt, expiresAt }) => {
        const refreshed = expiresAt.getTime() - LOGIN_LIFETIME;
        return {
          id,
          name: label || 'Unnamed device',
          createdAt: createdAt.toISOString(),
          lastUsedAt: new Date(connected.has(id) ? now : Math.max(refreshed, lastUse.get(id) ?? 0)).toISOString(),
          online: connected.has(id),
          current: id === credential.id,
        };
      })
      .sort((a, b) => Number(b.current) - Number(a.current) || b.lastUsedAt.localeCompare(a.lastUsedAt));
  }

  /** Unused login links go too, since a device that is signed out may have made one. */
  async function signOut<T extends object>(context: Handling, which: SQL, output: (count: number) => T): Promise<T> {
    const { user } = userOf(context);
    const done = await context.commit(async (tx) => {
      await dropCodes(tx, user.id, SIGN_IN_CODES);
      return output((await revokeCredentials(tx, ...loginsOf(user.id), which)).length);
    });
    await rightsChanged(relay, [user.id]);
    return done;
  }

  return {
    'device.list': (_input, context) => list(userOf(context)),

    async 'device.signOut'({ device: ref }, context) {
      const matches = (await list(userOf(context))).filter(
        ({ id, name }) => id === ref || name.toLowerCase() === ref.toLowerCase(),
      );
      const [device, another] = matches;
      if (!device) throw new PtylineError('not_found', `You have no device "${ref}". List them with: ptyline devices`);
      if (another)
        throw new PtylineError(
          'ambiguous',
          `Several of your devices are named "${ref}". Use an id: ${matches.map(({ id }) => id).join(', ')}`,
        );
      return signOut(context, eq(credentials.id, device.id), () => ({ id: device.id, name: device.name }));
    },

    'device.signOutOthers': (_input, context) =>
      signOut(context, ne(credentials.id, userOf(context).credential.id), (count) => ({ count })),
  };
}
