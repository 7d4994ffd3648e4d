import { domainToASCII } from 'node:url';
import { LIMITS, nameSchema, PtylineError } from '@ptyline/protocol';
import type { SsoSettings } from './settings.ts';

export type Claims = Record<string, unknown> & { iss: string; sub: string };

/** Someone whom the provider vouches for and the settings let in. */
export interface Identity {
  issuer: string;
  subject: string;
  label: string;
  /** What a new account of theirs is called. */
  name: string;
}

const textOf = (claim: unknown): string | undefined =>
  typeof claim === 'string' && claim ? claim.replace(/\p{Cc}/gu, '').slice(0, 320) : undefined;

export function admit(
  { name: provider, domains, groups, groupsClaim }: Pick<SsoSettings, 'name' | 'domains' | 'groups' | 'groupsClaim'>,
  claims: Claims,
): Identity {
  const [email, username] = [textOf(claims.email), textOf(claims.preferred_username)];
  const label = email ?? username ?? textOf(claims.sub) ?? '';
  const refusal = (why: string): PtylineError => new PtylineError('forbidden', `${label} cannot sign in: ${why}`);

  if (domains.length > 0) {
    if (!email) throw refusal(`${provider} gave no e-mail address, and this relay lets people in by its domain.`);
    // Amazon Cognito sends the word.
    if (claims.email_verified !== true && claims.email_verified !== 'true')
      throw refusal(`${provider} does not say that the address is verified. Verify it there.`);
    const [, domain = ''] = /@([\p{L}\p{M}\d.-]+)$/u.exec(String(claims.email)) ?? [];
    if (!domains.includes(domainToASCII(domain)))
      throw refusal('this relay does not allow that domain. Use another account, or ask an admin for an invitation.');
  }
  if (groups.length > 0) {
    if (claims[groupsClaim] === undefined)
      throw refusal(`${provider} sent no "${groupsClaim}" claim, and this relay lets people in by group.`);
    const held = [claims[groupsClaim]].flat();
    if (!groups.some((group) => held.includes(group)))
      throw refusal(`that account is in no group that this relay allows. Ask whoever runs ${provider}.`);
  }
  const name = [username, email, textOf(claims.name), textOf(claims.sub)].map(nameFrom).find(Boolean);
  return { issuer: claims.iss, subject: claims.sub, label, name: name ?? 'user' };
}

function nameFrom(text: string | undefined): string | undefined {
  const name = text
    ?.normalize('NFC')
    .replace(/@.*/, '')
    .replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, '-')
    .replace(/^[.-]+/, '')
    // Users are also found by id, so a name must not look like one.
    .replace(/^([a-z])_(?=\w{16}$)/i, '$1-')
    .slice(0, LIMITS.nameLength);
  return nameSchema.safeParse(name).data;
}
