import { PtylineError, type Parsed } from '@ptyline/protocol';
import { z } from 'zod';
import { actorOf } from '../../access/principal.ts';
import type { Context, Handlers } from '../../context.ts';
import type { Relay } from '../../relay.ts';
import { Limit } from '../../shared/limit.ts';
import { issueCode } from '../codes.ts';
import { createLogin, delivery, signedIn } from '../logins.ts';
import { totpOf } from '../totp.ts';
import { admit, type Identity } from './admission.ts';
import { accountFor, connect, disconnect } from './identities.ts';
import type { SsoSettings } from './settings.ts';

/** Time to sign in at the provider. */
const FLOW_LIFETIME = 15 * 60_000;

/** The browser keeps this, encrypted, so the relay stores nothing for a sign-in that is under way. */
const flowSchema = z.object({ state: z.string(), nonce: z.string(), verifier: z.string(), expiresAt: z.number() });

export function ssoHandlers(relay: Relay): Handlers<'sso'> {
  const { keyring, connections } = relay;
  const redirectUri = `${relay.url}/sso`;
  const requests = new Limit(relay, 'single sign-on', { points: 600, duration: 60 });

  /** For a call that is about to ask the provider something. */
  async function settingsFor({ address }: Context): Promise<SsoSettings> {
    if (!relay.settings.sso)
      throw new PtylineError(
        'conflict',
        'This relay has no single sign-on. An admin sets it up with PTYLINE_OIDC_ISSUER.',
      );
    await requests.admit(address, 'Too many sign-ins were started from your address.');
    return relay.settings.sso;
  }

  function openFlow(sealed: string): z.infer<typeof flowSchema> | null {
    try {
      return flowSchema.parse(JSON.parse(keyring.unseal(sealed)));
    } catch {
      return null;
    }
  }

  async function identify({ flow: sealed, query }: Parsed<'sso.connect'>, context: Context): Promise<Identity> {
    const settings = await settingsFor(context);
    const [flow, answer] = [openFlow(sealed), Object.assign(new URL(redirectUri), { search: query })];
    if (flow?.state !== answer.searchParams.get('state'))
      throw new PtylineError('unauthenticated', 'This sign-in was not started in this browser tab. Start again.');
    if (flow.expiresAt < Date.now())
      throw new PtylineError('unauthenticated', 'The sign-in took more than 15 minutes. Start again.');
    const { claimsFor } = await import('./provider.ts');
    return admit(settings, await claimsFor(settings, answer, flow));
  }

  return {
    'sso.describe': () => ({ provider: relay.settings.sso?.name ?? null, url: relay.url }),

    async 'sso.begin'({ afresh }, context) {
      const settings = await settingsFor(context);
      const { authorizationUrl } = await import('./provider.ts');
      const { url, proofs } = await authorizationUrl(settings, redirectUri, afresh);
      return { url, flow: keyring.seal(JSON.stringify({ ...proofs, expiresAt: Date.now() + FLOW_LIFETIME })) };
    },

    async 'sso.finish'(input, context) {
      const deliver = delivery(context, input.cookie);
      const identity = await identify(input, context);
      const { user, issued, code } = await context.commit(async (tx, alsoAudit) => {
        const { user, created } = await accountFor(tx, identity);
        context.actor = actorOf(user);
        if (created)
          alsoAudit({
            action: 'user.add',
            subjectId: user.id,
            details: { name: user.name, admin: false, via: 'single sign-on' },
          });
        const code = (await totpOf(tx, user.id)) && (await issueCode(tx, 'sso', user.id)).code;
        const issued = code ? undefined : await createLogin(relay, tx, user, input.label);
        return { user, issued, code, identity: identity.label };
      });
      connections.listChanged('users', 'tokens');
      return { login: issued && deliver(issued, user), code, identity: identity.label };
    },

    async 'sso.connect'(input, context) {
      const { user } = signedIn(context);
      const identity = await identify(input, context);
      const connected = await context.commit(async (tx) => {
        await connect(tx, identity, user.id);
        return { identity: identity.label };
      });
      connections.listChanged('users');
      return connected;
    },

    async 'sso.disconnect'(_input, context) {
      const { user } = signedIn(context);
      if (!user.passwordHash)
        throw new PtylineError('conflict', 'Set a password first, or you would have no way to sign in.');
      await context.commit(async (tx) => (await disconnect(tx, user.id), {}));
      connections.listChanged('users');
      return {};
    },
  };
}
