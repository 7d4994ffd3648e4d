import { PtylineError, type Output } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import { rightsChanged } from '../access/enforce.ts';
import { actorOf, ANONYMOUS, type Principal, type UserRow } from '../access/principal.ts';
import { listAgents } from '../agents/directory.ts';
import { socketOf, userOf, type Context, type Handlers, type IssuedLogin } from '../context.ts';
import type { Relay } from '../relay.ts';
import { credentials, users } from '../store/schema.ts';
import { findCode, issueLink, useCode } from './codes.ts';
import { describeUser, lookUpUser } from './directory.ts';
import { authenticate, createLogin, endLogins, LOGIN_LIFETIME, revokeCredentials, signLogin } from './logins.ts';
import { hashPassword, PasswordCheck } from './passwords.ts';

/** How long past its token's expiry an attached view may go on renewing. */
const RENEWAL_GRACE = 12 * 3_600_000;

export function loginHandlers(relay: Relay): Handlers<'auth'> {
  const { db, jwts, settings } = relay;
  const passwords = new PasswordCheck();

  return {
    async 'auth.login'({ name, password, cookie, label }, context) {
      const deliver = delivery(context, cookie);
      const user = await lookUpUser(db, name);
      // A name that is nobody's is not recorded: it may be a password typed into the wrong field.
      context.actor = user ? { ...ANONYMOUS, name: user.name } : ANONYMOUS;
      context.scope.subjectId = user?.id;
      if (!(await passwords.matches(password, user?.passwordHash, user?.name ?? name, context.address)) || !user) {
        throw new PtylineError('unauthenticated', 'The name or the password is wrong.');
      }
      context.actor = actorOf(user);
      return deliver(await context.commit((tx) => createLogin(relay, tx, user, label)), user);
    },

    async 'auth.inspect'({ code }) {
      const { kind, user } = await findCode(db, code, ['login', 'invitation']);
      return { kind: kind === 'login' ? 'login' : 'invitation', name: user.name };
    },

    async 'auth.redeem'({ code, password, cookie, label }, context) {
      const deliver = delivery(context, cookie);
      const { kind, user } = await findCode(db, code, ['login', 'invitation']);
      if (kind === 'invitation' && password === undefined)
        throw new PtylineError('invalid_input', 'Choose a password to accept the invitation.');
      const passwordHash = kind === 'invitation' && password ? await hashPassword(password) : user.passwordHash;
      context.actor = actorOf(user);
      const login = await context.commit(async (tx) => {
        await useCode(tx, code, [kind]);
        if (kind === 'invitation') {
          await tx.update(users).set({ passwordHash }).where(eq(users.id, user.id));
          await endLogins(tx, user.id);
        }
        return { ...(await createLogin(relay, tx, user, label)), kind };
      });
      await rightsChanged(relay, [user.id]);
      return deliver(login, { ...user, passwordHash });
    },

    async 'auth.refresh'({ refreshToken }, context) {
      const { user, credential } = await authenticate(relay, refreshToken ?? context.cookies?.refreshToken, [
        'refresh',
      ]);
      await db
        .update(credentials)
        .set({ expiresAt: new Date(Date.now() + LOGIN_LIFETIME) })
        .where(eq(credentials.id, credential.id));
      return delivery(context, refreshToken === undefined)(await signLogin(relay, user.id, credential.id), user);
    },

    async 'auth.renew'({ token: given }, context) {
      const connection = socketOf(context, 'auth.renew');
      const { user, credential } = userOf(context);
      const expiresAt = Math.min(Date.now() + settings.accessTtl, credential.expiresAt.getTime() + RENEWAL_GRACE);
      if (!given && !(credential.kind === 'api' && credential.renews && connection.views.size > 0)) {
        // It is not a refusal to audit: every client asks, and most tokens simply end.
        throw new PtylineError(
          'conflict',
          'This token does not renew: only one that was made to, and only for an attached view.',
        );
      }
      const token = given ?? (await jwts.sign('user', { subject: user.id, credential: credential.id, expiresAt }));
      const renewed = await authenticate(relay, token);
      if (renewed.credential.id !== credential.id)
        throw new PtylineError('forbidden', 'A socket keeps the login that opened it.');
      connection.extend(renewed.expiresAt);
      return { token, expiresAt: new Date(renewed.expiresAt).toISOString() };
    },

    async 'auth.logout'(_input, context) {
      const { credential } = userOf(context);
      let affected: string[] = [];
      await context.commit(
        async (tx) => ((affected = await revokeCredentials(tx, eq(credentials.id, credential.id))), {}),
      );
      context.cookies?.set(null);
      await rightsChanged(relay, affected);
      return {};
    },

    async 'auth.whoami'(_input, context) {
      const { actor, user, agent } = userOf(context);
      const [described] = agent ? await listAgents(db, userOf(context), agent.id) : [];
      return { ...actor, admin: user.admin, hasPassword: user.passwordHash !== null, url: relay.url, agent: described };
    },

    'auth.link': (_input, context) =>
      context.commit((tx) => issueLink(tx, relay.url, 'login', signedIn(context).user.id)),

    async 'auth.password'({ password, current = '' }, context) {
      const { user, credential } = userOf(context).user.passwordHash ? userOf(context) : signedIn(context);
      if (user.passwordHash && !(await passwords.matches(current, user.passwordHash, user.name, context.address))) {
        throw new PtylineError('forbidden', 'The current password is wrong.');
      }
      const passwordHash = await hashPassword(password);
      await context.commit(async (tx) => {
        await tx.update(users).set({ passwordHash }).where(eq(users.id, user.id));
        // A first password replaces none that could have leaked.
        if (user.passwordHash) await endLogins(tx, user.id, credential.id);
        return {};
      });
      await rightsChanged(relay, [user.id]);
      return {};
    },
  };
}

/** For what would let a token outlive itself. */
function signedIn(context: Context): Principal {
  const principal = userOf(context);
  if (principal.credential.kind !== 'login')
    throw new PtylineError(
      'forbidden',
      'A token cannot be turned into a login. Sign in with a password or an invitation link.',
    );
  return principal;
}

function delivery(
  { cookies }: Context,
  asCookie: boolean,
): (login: IssuedLogin, user: UserRow) => Output<'auth.login'> {
  if (asCookie && !cookies)
    throw new PtylineError(
      'forbidden',
      "Cookies are only for the relay's own pages, and this request has another origin. Behind a proxy, set --public-url.",
    );
  return ({ token, expiresAt, refreshToken }, user) => {
    if (asCookie) cookies?.set({ token, expiresAt, refreshToken });
    return { token, expiresAt, user: describeUser(user), ...(!asCookie && { refreshToken }) };
  };
}
