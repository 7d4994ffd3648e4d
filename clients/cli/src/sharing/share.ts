import { spawn } from 'node:child_process';
import type { Client } from '@ptyline/client';
import {
  hasCode,
  inertJson,
  METHODS,
  PtylineError,
  validate,
  type Input,
  type Session,
  type Traits,
} from '@ptyline/protocol';
import { attach } from '../attach/attach.ts';
import { describeMade, type Made } from '../attach/card.ts';
import type { Invocation } from '../invocation.ts';
import { place } from '../placement.ts';
import { qrLines, showQr } from '../qr.ts';

export interface ShareOptions {
  control?: boolean;
  history?: boolean;
  ttl?: number;
  unattended?: boolean;
  host?: string;
  workspace?: string;
  menuKey?: string;
}

/** How long leaving waits for the relay, before a process in the background takes that over. */
const PATIENCE = 2000;

/** The link of one `share`. Another is made only if that one has been revoked or has expired. */
class Share {
  readonly #client: Client;
  readonly #terms: Omit<Input<'invite.create'>, 'session'>;
  made: Made | null = null;

  constructor(client: Client, terms: Omit<Input<'invite.create'>, 'session'>) {
    validate(METHODS['invite.create'].input.omit({ session: true }), terms);
    this.#client = client;
    this.#terms = terms;
  }

  async link(session: string): Promise<Made> {
    const { made } = this;
    if (made && (await this.#client.call('invite.list', { session })).some(({ id }) => id === made.id)) return made;
    return (this.made = await this.#client.call('invite.create', { session, ...this.#terms }));
  }
}

export async function share(
  invocation: Invocation,
  client: Client,
  command: string[],
  options: ShareOptions,
): Promise<void> {
  const { control, history, ttl: ttlMs, unattended = false, workspace, menuKey } = options;
  const shared = new Share(client, { control, history, ttlMs, attended: !unattended });
  const placed = await place(invocation, client, options.host);
  const start = async (terminal: { cols?: number; rows?: number; traits?: Traits }): Promise<[Session, Made]> => {
    const name = invocation.namedSession();
    const session = await client
      .call('session.start', { name, command, workspace, ...placed, ...terminal })
      .catch(async (error: unknown) => {
        if (!name || !hasCode(error, 'conflict')) throw error;
        const running = await client.call('session.status', { session: name }).catch(() => null);
        if (!running?.alive) throw error;
        throw new PtylineError(
          'conflict',
          `${name} is already running. Make a link to it with: ptyline invite ${name}`,
        );
      });
    try {
      return [session, await shared.link(session.id)];
    } catch (error) {
      await client.call('session.stop', { session: session.id }).catch(() => undefined);
      throw error;
    }
  };
  // Whatever reads a pipe wants the link alone.
  const unseen = !process.stdout.isTTY;
  if (unattended && (unseen || !process.stdin.isTTY)) return printLink(invocation, (await start({}))[1]);

  // A terminal that has hung up can end this process at its next write, and the relay may be out of reach just then.
  const endLater = (): void => {
    if (!shared.made) return;
    const args = [invocation.script, 'invite', 'revoke', '--left', shared.made.id];
    spawn(process.execPath, args, { env: invocation.env, detached: true, stdio: 'ignore' }).unref();
  };
  if (!unattended) process.once('exit', endLater);
  try {
    await attach(invocation, client, { menuKey, unseen, share: shared }, async (terminal) => {
      const [session, made] = await start(terminal);
      (unseen ? printLink : printAbove)(invocation, made);
      if (unseen) invocation.note('[sharing until this command or its program ends. --unattended returns at once]');
      return session;
    });
  } finally {
    if (shared.made && unattended)
      invocation.note(
        `[the link still works: ${shared.made.link}]`,
        `[end it with: ptyline invite revoke ${shared.made.id}]`,
      );
    else if (shared.made && (await end(invocation, client, shared.made))) process.off('exit', endLater);
  }
}

async function end(invocation: Invocation, client: Client, { id, sessionId }: Made): Promise<boolean> {
  try {
    await client.insist('invite.revoke', { id, left: true }, { forMs: PATIENCE, timeout: PATIENCE });
  } catch {
    invocation.note(`[the relay has not yet ended the link. Trying on for an hour; check with: ptyline invite list]`);
    return false;
  }
  const others = await client.call('invite.list', { session: sessionId }, { timeout: PATIENCE }).catch(() => []);
  invocation.note(
    others.length === 0
      ? '[the link has ended]'
      : '[the link has ended, and others to this session still work: ptyline invite list]',
  );
  return true;
}

export function printLink(invocation: Invocation, made: Made): void {
  showQr(invocation, made.link);
  invocation.result(made, made.link);
  if (!invocation.options.json)
    invocation.note(`It opens ${made.session}: ${describeMade(made)}. End it with: ptyline invite revoke ${made.id}`);
  if (made.warning) invocation.note(made.warning);
}

/** On a terminal that is raw already. Attaching moves this into its scrollback. */
function printAbove(invocation: Invocation, made: Made): void {
  const { stdout } = process;
  const fits = (qrLines(made.link, false)[0]?.length ?? 0) <= stdout.columns;
  const lines = invocation.options.json
    ? [inertJson(made)]
    : [
        ...(fits ? qrLines(made.link, !invocation.env.NO_COLOR) : []),
        made.link,
        ...(made.warning ? [made.warning] : []),
      ];
  stdout.write(`${lines.join('\r\n')}\r\n`);
}
