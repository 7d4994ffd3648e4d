import { post, readLink } from '@ptyline/client';
import { connectToRelay } from '@ptyline/client/node';
import { isAuthError } from '@ptyline/protocol';
import { osUser } from '@ptyline/system';
import { attach, type AttachOptions } from '../attach/attach.ts';
import { connectRelay, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { bothHere, chooseRelay } from '../login.ts';
import { withPrompts } from '../prompt.ts';

export interface JoinOptions extends Pick<AttachOptions, 'menuKey'> {
  name?: string;
  guest?: boolean;
}

export async function join(invocation: Invocation, link: string, options: JoinOptions): Promise<void> {
  const { url, secret } = readLink(link);
  const login = options.guest ? undefined : await loginAt(invocation, url, secret);
  const { you, by, session: sessionName } = await post(url, 'invite.inspect', { secret }, login);
  if (you && options.name !== undefined)
    invocation.note(`You are signed in, and join as ${you}. To go by another name, add --guest.`);
  const name = you ? undefined : (options.name ?? (await askName(invocation, `${by} shares ${sessionName}.`)));
  const { token, sessionId } = await post(url, 'invite.join', { secret, name }, login);
  const connecting = token
    ? Promise.resolve(connectToRelay(url, { credentials: { token: () => Promise.resolve(token) } }))
    : connectRelay(invocation);
  await using(connecting, async (client) => {
    const status = () => client.insist('session.status', { session: sessionId }, { forMs: 3000 });
    if (invocation.options.json) invocation.result(await status());
    else await attach(invocation, client, { menuKey: options.menuKey }, status);
  });
}

/** A token is sent only to the relay that gave it. Someone whose login has ended can still come as a guest. */
async function loginAt(invocation: Invocation, url: string, secret: string): Promise<string | undefined> {
  try {
    const own = chooseRelay(invocation);
    const sameHere = own && bothHere(own.url, url) && new URL(own.url).port === new URL(url).port;
    const token = own?.url === url || sameHere ? await own.credentials.token(false) : undefined;
    if (token) await post(url, 'invite.inspect', { secret }, token);
    return token;
  } catch (error) {
    if (isAuthError(error)) return undefined;
    throw error;
  }
}

async function askName({ env }: Invocation, context: string): Promise<string> {
  const { name } = osUser(env);
  if (!process.stdin.isTTY) return name;
  return (await withPrompts((ask) => ask(`${context} Your name [${name}]`))).trim() || name;
}
