import { PtylineError } from '@ptyline/protocol';
import { errors, jwtVerify, SignJWT, type JWTPayload } from 'jose';
import type { Keyring } from '../keyring.ts';

/** A token for one audience is no good for another. `refresh` buys `user` tokens and nothing else. */
export type Audience = 'user' | 'agent' | 'guest' | 'refresh' | 'host';

export interface Claims {
  subject: string;
  /** The row that can revoke it: a credential, or a host. */
  credential: string;
  /** Unix milliseconds; Infinity if it does not expire. */
  expiresAt: number;
}

export class Jwts {
  readonly #keyring: Keyring;
  readonly #issuer: string;

  constructor(keyring: Keyring, relayId: string) {
    this.#keyring = keyring;
    this.#issuer = relayId;
  }

  sign(audience: Audience, { subject, credential, expiresAt }: Claims): Promise<string> {
    const payload = {
      sub: subject,
      sid: credential,
      ...(expiresAt < Infinity && { exp: Math.ceil(expiresAt / 1000) }),
    };
    const { id, key } = this.#keyring.signer;
    return new SignJWT(payload)
      .setProtectedHeader({ alg: 'EdDSA', kid: id })
      .setIssuer(this.#issuer)
      .setAudience(`ptyline:${audience}`)
      .setIssuedAt()
      .sign(key);
  }

  /** An expired token is returned too. The caller refuses it, once it knows whose it is. */
  async read(audiences: Audience[], token: string | undefined): Promise<Claims> {
    if (!token) throw new PtylineError('unauthenticated', 'You are not signed in.');
    let payload: JWTPayload;
    try {
      ({ payload } = await jwtVerify(token, ({ kid }) => this.#keyring.verifier(kid), {
        algorithms: ['EdDSA'],
        issuer: this.#issuer,
        audience: audiences.map((audience) => `ptyline:${audience}`),
      }));
    } catch (error) {
      if (!(error instanceof errors.JWTExpired))
        throw new PtylineError(
          'unauthenticated',
          'The token is not valid here: it is malformed, of another kind, or from another relay or a retired key.',
        );
      payload = error.payload;
    }
    return {
      subject: String(payload.sub),
      credential: String(payload.sid),
      expiresAt: (payload.exp ?? Infinity) * 1000,
    };
  }
}
