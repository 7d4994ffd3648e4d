import { PtylineError, toPtylineError } from '@ptyline/protocol';
import * as oidc from 'openid-client';
import type { Claims } from './admission.ts';
import type { SsoSettings } from './settings.ts';

/** Seconds for one request. A sign-in makes up to three, and a client waits 15 s for the lot. */
const TIMEOUT = 4.5;

/** What ties the provider's answer to the browser that set out. */
export interface Proofs {
  state: string;
  nonce: string;
  verifier: string;
}

export async function authorizationUrl(
  settings: SsoSettings,
  redirectUri: string,
  afresh: boolean,
): Promise<{ url: string; proofs: Proofs }> {
  return withProvider(settings, async (config) => {
    const proofs = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
    // Some providers need this scope to send groups, and others refuse a scope that they do not know.
    const groups = settings.groups.length > 0 && config.serverMetadata().scopes_supported?.includes('groups');
    const url = oidc.buildAuthorizationUrl(config, {
      redirect_uri: redirectUri,
      scope: settings.scopes ?? `openid email profile${groups ? ' groups' : ''}`,
      state: proofs.state,
      nonce: proofs.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(proofs.verifier),
      code_challenge_method: 'S256',
      ...(afresh && { prompt: 'login' }),
    });
    return { url: url.href, proofs };
  });
}

/** `answer` is the redirect address with the provider's query. */
export function claimsFor(settings: SsoSettings, answer: URL, { state, nonce, verifier }: Proofs): Promise<Claims> {
  return withProvider(settings, async (config) => {
    const tokens = await oidc.authorizationCodeGrant(config, answer, {
      expectedState: state,
      expectedNonce: nonce,
      pkceCodeVerifier: verifier,
    });
    const claims = tokens.claims();
    if (!claims) throw new Error('it sent no ID token');
    const needed = [
      'email',
      ...(settings.domains.length > 0 ? ['email_verified'] : []),
      ...(settings.groups.length > 0 ? [settings.groupsClaim] : []),
    ];
    if (needed.every((claim) => claim in claims) || !config.serverMetadata().userinfo_endpoint) return claims;
    const more = await oidc.fetchUserInfo(config, tokens.access_token, claims.sub);
    // An address and the word that it is verified must come from the same place.
    const { email, email_verified } = more.email_verified === undefined && claims.email ? claims : more;
    return { ...more, ...claims, email, email_verified };
  });
}

/** The provider is looked up for each sign-in, so that the relay neither waits for it to start nor keeps stale settings. */
async function withProvider<T>(settings: SsoSettings, use: (config: oidc.Configuration) => Promise<T>): Promise<T> {
  const { issuer, clientId, clientSecret, clientAuth } = settings;
  const withSecret = clientAuth === 'basic' ? oidc.ClientSecretBasic : oidc.ClientSecretPost;
  const config = await oidc
    .discovery(new URL(issuer), clientId, undefined, clientSecret ? withSecret(clientSecret) : oidc.None(), {
      timeout: TIMEOUT,
      // The settings allow plain HTTP on loopback alone.
      execute: issuer.startsWith('http:') ? [oidc.allowInsecureRequests] : [],
    })
    .catch((error: unknown) => {
      throw new PtylineError(
        'unreachable',
        `Single sign-on is not available: ${issuer} ${isSilence(error) ? 'does not answer' : 'did not answer as that issuer'} (${causeOf(error)}). Try again later, or have an admin check PTYLINE_OIDC_ISSUER.`,
      );
    });
  return use(config).catch((error: unknown) => {
    throw explain(settings.name, error);
  });
}

function explain(provider: string, error: unknown): PtylineError {
  const refused = (message: string): PtylineError => new PtylineError('unauthenticated', message);
  const badClient = `${provider} does not accept this relay. An admin must check PTYLINE_OIDC_CLIENT_ID, _CLIENT_SECRET and _CLIENT_AUTH.`;
  if (error instanceof oidc.WWWAuthenticateChallengeError) return refused(badClient);
  if (error instanceof oidc.AuthorizationResponseError || error instanceof oidc.ResponseBodyError) {
    if (error.error === 'invalid_client') return refused(badClient);
    const said = [error.error, error.error_description]
      .filter(Boolean)
      .join(': ')
      .replace(/\p{Cc}/gu, ' ');
    return refused(`${provider} refused the sign-in (${said.slice(0, 300)}). Start again.`);
  }
  if (isSilence(error))
    return new PtylineError('unreachable', `${provider} does not answer (${causeOf(error)}). Try again later.`);
  return refused(`The answer from ${provider} cannot be used (${causeOf(error)}). Start again.`);
}

function isSilence(error: unknown): boolean {
  const timedOut = error instanceof oidc.ClientError && error.code === 'OAUTH_TIMEOUT';
  return timedOut || (error instanceof TypeError && error.message === 'fetch failed');
}

function causeOf(error: unknown): string {
  const { cause } = error as { cause?: { code?: string; body?: { issuer?: string } } };
  if (cause instanceof Response) return `HTTP ${cause.status}`;
  if (cause?.body?.issuer) return `it calls itself ${cause.body.issuer}`;
  return toPtylineError(error).message || String(cause?.code);
}
