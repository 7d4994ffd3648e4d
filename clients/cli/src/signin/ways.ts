import { hostname } from 'node:os';
import { post } from '@ptyline/client';
import { hasCode, type Output } from '@ptyline/protocol';
import { inert } from '@ptyline/terminal';
import { usage, type Invocation } from '../invocation.ts';
import { withPrompts } from '../prompt.ts';
import { awaitAnswer, beginPairing, showPairing } from './pairing.ts';

type Login = Output<'auth.refresh'>;
export type Ask = (question: string, secret?: boolean) => Promise<string>;

export const TOTP_QUESTION = 'Code from your authenticator app, or a recovery code';
const label = (): string => `CLI on ${hostname()}`.slice(0, 128);

export function byLink(invocation: Invocation, url: string, code: string): Promise<Login> {
  return withPrompts(async (ask) => {
    const { kind, name, recovery } = await post(url, 'auth.inspect', { code });
    if (recovery) invocation.note(`This replaces the password of ${name}, and turns their two-step sign-in off.`);
    const password = kind === 'invitation' ? await newPassword(ask) : undefined;
    return withTotp(ask, (totp) => post(url, 'auth.redeem', { code, password, totp, label: label() }));
  });
}

export function byName(url: string, name: string): Promise<Login> {
  return withPrompts((ask) => byPassword(ask, url, name));
}

export async function byBrowser(invocation: Invocation, url: string): Promise<Login> {
  const pairing = await beginPairing(url, label());
  (await import('../qr.ts')).showQr(invocation, pairing.link);
  showPairing(invocation, pairing);
  return awaitAnswer(url, pairing);
}

/** Whichever comes first: an answer in the browser, or a name on stdin. */
export function byEither(invocation: Invocation, url: string): Promise<Login> {
  return withPrompts(async (ask) => {
    const { isTTY } = process.stdin;
    const named = new AbortController();
    const askName = async (): Promise<string> => {
      let name = '';
      while (!name) name = (await ask('Name')).trim();
      named.abort();
      return name;
    };
    // A name that is piped in is read meanwhile, and then no link is shown.
    const piped = isTTY ? null : askName().catch(() => null);
    const pairing = await beginPairing(url, label()).catch((error: unknown) => {
      if (!hasCode(error, 'needs_relay', 'rate_limited', 'busy')) throw error;
      if (!named.signal.aborted) invocation.note(error.message);
      return null;
    });
    if (!pairing || named.signal.aborted) return byPassword(ask, url, (await piped) ?? (await askName()));

    showPairing(invocation, pairing);
    if (isTTY) invocation.note('Or sign in with a password:');
    const answered = awaitAnswer(url, pairing, named.signal).finally(() => {
      if (isTTY && !named.signal.aborted) process.stderr.write('\n');
    });
    const first = await Promise.race([answered, piped ?? askName()]);
    return typeof first === 'string' ? byPassword(ask, url, first) : answered;
  });
}

async function byPassword(ask: Ask, url: string, name: string): Promise<Login> {
  const password = await ask('Password', true);
  return withTotp(ask, (totp) => post(url, 'auth.login', { name, password, totp, label: label() }));
}

function withTotp(ask: Ask, signIn: (totp?: string) => Promise<Login>): Promise<Login> {
  return signIn().catch((error: unknown) => {
    if (!hasCode(error, 'totp_required')) throw error;
    return untilAccepted(async () => signIn(await ask(TOTP_QUESTION)));
  });
}

/** A person who mistypes a code is asked again, until the relay's limit. */
export async function untilAccepted<T>(attempt: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!process.stdin.isTTY || !hasCode(error, 'forbidden', 'totp_required')) throw error;
      process.stderr.write(`${inert(error.message)}\n`);
    }
  }
}

export async function newPassword(ask: Ask): Promise<string> {
  const password = await ask('New password', true);
  if (process.stdin.isTTY && password !== (await ask('New password again', true)))
    throw usage('The two passwords differ.');
  return password;
}
