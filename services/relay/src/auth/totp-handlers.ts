import { PtylineError } from '@ptyline/protocol';
import { eq } from 'drizzle-orm';
import { userOf, type Handlers, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { totps } from '../store/sign-in-schema.ts';
import type { Db } from '../store/store.ts';
import { findUser } from './directory.ts';
import { signedIn, type Checks } from './logins.ts';
import { dropTotp, issueRecoveryCodes, newSecret, stepOf, totpOf, wrongCode } from './totp.ts';

export function totpHandlers(relay: Relay, checks: Checks): Handlers<'totp'> {
  const { keyring, connections } = relay;

  async function mustBeOff(tx: Db, userId: string): Promise<void> {
    if (await totpOf(tx, userId))
      throw new PtylineError('conflict', 'Two-step sign-in is on already. To move to another app, turn it off first.');
  }

  /** Commits a change to the caller's own two-step sign-in, and tells their other devices. */
  async function commit<T extends object>(context: Handling, work: (tx: Db, userId: string) => Promise<T>): Promise<T> {
    const { user } = signedIn(context);
    const output = await context.commit((tx) => work(tx, user.id));
    connections.listChanged('users');
    return output;
  }

  async function mustPass(tx: Db, userId: string, totp: string): Promise<void> {
    if (!(await checks.totp.pass(tx, userId, totp))) throw new PtylineError('conflict', 'Two-step sign-in is off.');
  }

  return {
    'totp.begin': (_input, context) =>
      context.commit(async (tx) => {
        const { user } = signedIn(context);
        await mustBeOff(tx, user.id);
        const made = newSecret(`${user.name}@${new URL(relay.url).hostname.replaceAll(':', '-')}`);
        await dropTotp(tx, user.id);
        await tx.insert(totps).values({ userId: user.id, sealedSecret: keyring.seal(made.secret), lastStep: 0 });
        return made;
      }),

    async 'totp.confirm'({ totp, current }, context) {
      await checks.passwords.mustBeCurrent(current, signedIn(context).user, context.address);
      return commit(context, async (tx, userId) => {
        await mustBeOff(tx, userId);
        const [row] = await tx.select().from(totps).where(eq(totps.userId, userId));
        if (!row) throw new PtylineError('conflict', 'No secret is waiting to be confirmed. Start again.');
        const lastStep = stepOf(keyring.unseal(row.sealedSecret), totp);
        if (lastStep === null) throw wrongCode();
        await tx.update(totps).set({ confirmedAt: new Date(), lastStep }).where(eq(totps.userId, userId));
        return { recoveryCodes: await issueRecoveryCodes(tx, userId) };
      });
    },

    'totp.renew': ({ totp }, context) =>
      commit(context, async (tx, userId) => {
        await mustPass(tx, userId, totp);
        return { recoveryCodes: await issueRecoveryCodes(tx, userId) };
      }),

    'totp.disable': ({ totp }, context) =>
      commit(context, async (tx, userId) => {
        await mustPass(tx, userId, totp);
        await dropTotp(tx, userId);
        return {};
      }),

    async 'totp.reset'({ user: ref }, context) {
      const reset = await context.commit(async (tx) => {
        const { id, name } = await findUser(tx, ref);
        context.scope.subjectId = id;
        if (id === userOf(context).user.id)
          throw new PtylineError(
            'conflict',
            'Your own takes a code: ptyline totp off. Without one, run "ptyline recover" on the relay\'s machine.',
          );
        if (!(await dropTotp(tx, id))) throw new PtylineError('conflict', `${name} does not have two-step sign-in on.`);
        return { name };
      });
      connections.listChanged('users');
      return reset;
    },
  };
}
