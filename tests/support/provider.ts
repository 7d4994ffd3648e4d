import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { rest } from './wire.ts';

const CLIENT = { client_id: 'ptyline', client_secret: 'a-secret-for-the-test-provider' };
/** The library's own pages fetch a font from the internet. */
const FORM = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form><label>Subject <input name="subject"></label><button>Allow</button><button name="refuse" value="1">Refuse</button></form>`;

/** A real OpenID provider on loopback. It drops every connection until `serve`, and while `down`. */
export class TestProvider {
  /** By subject. Anyone else is SUBJECT@example.com, verified, in the group `staff`. */
  claims = {};
  down = false;
  #server = createServer((request, response) =>
    this.#answer && !this.down ? this.#answer(request, response) : request.socket.destroy(),
  );
  #answer;

  static async listen() {
    const provider = new TestProvider();
    await once(provider.#server.listen(0, '127.0.0.1'), 'listening');
    // To a browser this is another site than the relay's 127.0.0.1, as a provider is.
    provider.issuer = `http://localhost:${provider.#server.address().port}`;
    return provider;
  }

  /** The settings of a relay that uses it. */
  get env() {
    return {
      PTYLINE_OIDC_ISSUER: this.issuer,
      PTYLINE_OIDC_CLIENT_ID: CLIENT.client_id,
      PTYLINE_OIDC_CLIENT_SECRET: CLIENT.client_secret,
      PTYLINE_OIDC_NAME: 'Example ID',
      PTYLINE_OIDC_DOMAINS: 'example.com',
      PTYLINE_OIDC_GROUPS: 'staff',
    };
  }

  serve(relayUrl) {
    this.relayUrl = relayUrl;
    const provider = new Provider(this.issuer, {
      clients: [{ ...CLIENT, redirect_uris: [`${relayUrl}/sso`], token_endpoint_auth_method: 'client_secret_post' }],
      claims: { email: ['email', 'email_verified'], profile: ['preferred_username'], groups: ['groups'] },
      jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
      cookies: { keys: ['a key for the test provider'] },
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      renderError: (context, error) => void (context.body = error),
      findAccount: (_context, sub) => ({
        accountId: sub,
        claims: () => ({
          sub,
          email: `${sub}@example.com`,
          email_verified: true,
          groups: ['staff'],
          ...this.claims[sub],
        }),
      }),
    });
    const own = provider.callback();
    this.#answer = (request, response) =>
      request.url.startsWith('/interaction/') ? interact(provider, request, response) : own(request, response);
  }

  /** Goes to the provider as `subject` without a browser, and gives the input of `sso.finish` or `sso.connect`. */
  async visit(subject) {
    const { url, flow } = await rest(this.relayUrl, 'sso.begin');
    const cookies = new Map();
    let next = new URL(url);
    while (next.origin === this.issuer) {
      if (next.pathname.startsWith('/interaction/')) next.searchParams.set('subject', subject);
      const response = await fetch(next, { redirect: 'manual', headers: { cookie: [...cookies.values()].join('; ') } });
      for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
      const body = await response.text();
      if (!response.headers.has('location')) throw new Error(`The provider stopped at ${next}: ${body}`);
      next = new URL(response.headers.get('location'), next);
    }
    return { flow, query: next.search };
  }

  close() {
    this.#server.close().closeAllConnections();
  }
}

async function interact(provider, request, response) {
  const answers = new URL(request.url, provider.issuer).searchParams;
  const accountId = answers.get('subject');
  if (accountId === null) return response.setHeader('content-type', 'text/html').end(FORM);
  if (answers.has('refuse'))
    return provider.interactionFinished(request, response, { error: 'access_denied', error_description: 'Not today' });
  const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
  grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
  return provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}
