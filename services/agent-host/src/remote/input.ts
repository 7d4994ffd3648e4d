/** Hands a piece of an `ssh run`'s stdin to its runner. It touches no disk. */
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { isLocal, PtylineError, UNSEEN_STDIN, type Output } from '@ptyline/protocol';
import { connectTo } from '@ptyline/system';
import type { StoredRun } from '../runs/ledger.ts';
import type { Caller } from '../session/control.ts';
import type { Session } from '../session/session.ts';
import { FILES } from './files.ts';
import type { Piece, Receipt } from './intake.ts';

/** Milliseconds that a runner is given to start, and to be seen to have ended. */
const PATIENCE = 10_000;

export async function feed(
  session: Session,
  run: StoredRun,
  piece: Piece,
  { actor, asks }: Caller,
): Promise<Output<'ssh.input'>> {
  if (isLocal(actor))
    throw new PtylineError('needs_relay', 'A run over SSH is fed through its relay. Run this without --local.');
  if (actor.id !== run.actor.id)
    throw new PtylineError('forbidden', `That run is ${run.actor.name}'s, and nobody else can give it input.`);
  if (asks && piece.data) throw new PtylineError('forbidden', UNSEEN_STDIN);
  if (!session.stored.ssh?.run)
    throw new PtylineError('invalid_input', 'That run is in a terminal. Type there with: ptyline write');
  const ended = (): boolean => run.status !== 'running';
  await session.stream.until(() => ended() || run.offset !== null, PATIENCE);
  const socket = connectTo(join(session.directory, FILES.intake)).end(JSON.stringify(piece));
  const receipt = (await json(socket).catch(() => null)) as Receipt | null;
  if (receipt && 'refusal' in receipt) throw new PtylineError('conflict', receipt.refusal);
  if (receipt) return receipt;
  await session.stream.until(ended, PATIENCE);
  if (ended()) return { taken: piece.offset, closed: true };
  throw new PtylineError('conflict', 'That run takes no input. To send some, start a run with stdinOpen.');
}
