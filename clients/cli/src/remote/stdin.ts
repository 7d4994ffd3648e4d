import { fstatSync } from 'node:fs';
import { FILES, PtylineError } from '@ptyline/protocol';
import type { Invocation } from '../invocation.ts';

/** Milliseconds after which a wait for stdin is mentioned. */
const NOTICEABLE = 2000;
/** A program that starts this one often leaves a socket open as its stdin, and never writes. It has this long to begin. */
const SOCKET_SILENCE = 200;

export interface Stdin {
  base64?: string;
  /** Stops listening. True if a socket that was taken for silent has spoken since. */
  cameLate(): boolean;
}

/** All of a pipe or file, for `ssh run`. It fails if there is too much, or if it has not ended within `patience`. */
export async function readStdin(invocation: Invocation, patience: number): Promise<Stdin> {
  const { stdin } = process;
  if (stdin.isTTY) return { cameLate: () => false };
  const pieces: Buffer[] = [];
  let size = 0;
  const timers: NodeJS.Timeout[] = [];
  const after = (ms: number, act: () => void): void => void timers.push(setTimeout(act, ms));
  const ended = await new Promise<boolean>((resolve, reject) => {
    const fail = (error: Error): void => (stdin.destroy(), reject(error));
    const refuse = (code: 'too_large' | 'timeout', why: string): void =>
      fail(new PtylineError(code, `${why} Nothing ran. If the command needs no input, add -n.`));
    stdin.on('error', fail).on('end', () => resolve(true));
    stdin.on('data', (piece: Buffer) => {
      pieces.push(piece);
      if ((size += piece.length) > FILES.piece.most)
        refuse('too_large', 'ssh run takes at most 1 MiB on stdin. Send more as a file, with ptyline cp.');
    });
    // On a busy machine the timer may be due before the first read.
    if (fstatSync(0).isSocket()) after(SOCKET_SILENCE, () => setImmediate(() => size === 0 && resolve(false)));
    after(NOTICEABLE, () => invocation.note('… Waiting for stdin to end. If the command needs no input, add -n.'));
    after(patience, () => refuse('timeout', `stdin did not end within ${patience / 1000} s. --timeout waits longer.`));
  }).finally(() => timers.forEach(clearTimeout));
  if (ended) return { base64: Buffer.concat(pieces).toString('base64'), cameLate: () => false };
  return { cameLate: () => (stdin.destroy(), size > 0) };
}
