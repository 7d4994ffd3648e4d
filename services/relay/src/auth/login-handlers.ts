import { PtylineError } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import { rightsChanged } from '../access/enforce.ts';
import { actorOf, ANONYMOUS } from '../access/principal.ts';
import { listAgents } from '../agents/directory.ts';
import { socketOf, userOf, type Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';
import { credentials, users } from '../store/schema.ts';
import { dropCodes, issueLink } from './codes.ts';
import { lookUpUser } from './directory.ts';
import { readLink } from './login-links.ts';
import {
  authenticate,
  createLogin,
  delivery,
  endLogins,
  LOGIN_LIFETIME,
  revokeCredentials,
  signedIn,
  signLogin,
  type Checks,
} from './logins.ts';
import { loopbackWarning } from './loopback.ts';
import { hashPassword } from './passwords.ts';
import { dropTotp, totpOf } from './totp.ts';

/** How long past its token's expiry an attached view may go on renewing. */
const RENEWAL_GRACE = 12 * 3_600_000;

export function loginHandlers(relay: Relay, checks: Checks): Handlers<'auth'> {
  const { db, jwts, settings } = relay;
  const { passwords } = checks;

  return {
    async 'auth.login'({ name, password, totp, cookie, label }, context) {
      const deliver = delivery(context, cookie);
      const user = await lookUpUser(db, name);
      // A name that is nobody's is not recorded: it may be a password typed into the wrong field.
      context.actor = user ? { ...ANONYMOUS, name: user.name } : ANONYMOUS;
      context.scope.subjectId = user?.id;
      if (!(await passwords.matches(password, user?.passwordHash, user?.name ?? name, context.address)) || !user) {
        throw new PtylineError('unauthenticated', 'The name or the password is wrong.');
      }
      context.actor = actorOf(user);
      const login = await context.commit(async (tx) => ({
        secondStep: await checks.totp.pass(tx, user.id, totp),
        ...(await createLogin(relay, tx, user, label)),
      }));
      relay.connections.listChanged('tokens');
      return { ...deliver(login, user), secondStep: login.secondStep };
    },

    async 'auth.inspect'({ code }) {
      const { kind, user, setsPassword, asksTotp } = await readLink(relay, db, code);
      return {
        kind: setsPassword ? 'invitation' : 'login',
        name: user.name,
        ...(kind === 'recovery' && { recovery: true }),
        ...(asksTotp && (await totpOf(db, user.id)) && { totp: true }),
      };
    },

    async 'auth.redeem'({ code, password, totp, cookie, label }, context) {
      const deliver = delivery(context, cookie);
      const { user, setsPassword } = await readLink(relay, db, code);
      if (setsPassword && password === undefined)
        throw new PtylineError('invalid_input', 'Choose a password to accept the invitation.');
      const passwordHash = setsPassword && password ? await hashPassword(password) : user.passwordHash;
      context.actor = actorOf(user);
      const login = await context.commit(async (tx, alsoAudit) => {
        const { kind, asksTotp, useUp } = await readLink(relay, tx, code);
        const secondStep = asksTotp ? await checks.totp.pass(tx, user.id, totp) : undefined;
        await useUp();
        if (setsPassword) {
          await tx.update(users).set({ passwordHash }).where(eq(users.id, user.id));
          await endLogins(tx, user.id);
        }
        if (kind === 'recovery') {
          const details = { via: "the relay's keyring", totpTurnedOff: await dropTotp(tx, user.id) };
          alsoAudit({ action: 'auth.recover', subjectId: user.id, details });
        }
        return { ...(await createLogin(relay, tx, user, label)), kind: kind === 'start' ? 'login' : kind, secondStep };
      });
      await rightsChanged(relay, [user.id]);
      return { ...deliver(login, { ...user, passwordHash }), secondStep: login.secondStep };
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

    'auth.link': ({ phone }, context) =>
      context.commit(async (tx) => {
        const { id, name } = signedIn(context).user;
        // Only the code that was shown last can be scanned.
        if (phone) await dropCodes(tx, id, ['phone']);
        return {
          ...(await issueLink(tx, relay.url, phone ? 'phone' : 'login', id)),
          name,
          warning: phone ? loopbackWarning(relay.url) : undefined,
        };
      }),

    async 'auth.password'({ password, current }, context) {
      const { user, credential } = userOf(context).user.passwordHash ? userOf(context) : signedIn(context);
      await passwords.mustBeCurrent(current, user, context.address);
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
