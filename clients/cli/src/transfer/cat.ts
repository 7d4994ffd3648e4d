import { once } from 'node:events';
import { openDownload } from '@ptyline/client';
import { newSha256 } from '@ptyline/files';
import { copy, inSequence, PtylineError, showPath, type TransferSink } from '@ptyline/protocol';
import { connectRelay, using } from '../connect.ts';
import { withResume } from '../files/resume.ts';
import { exactArguments, remoteSideOf } from '../files/sides.ts';
import type { Invocation } from '../invocation.ts';
import { withHostKey } from '../ssh/host-key.ts';
import { linkOf } from './link.ts';

export async function cat(invocation: Invocation, words: string[], workspace: string | undefined): Promise<void> {
  const sides = exactArguments(words).map(remoteSideOf);
  await using(connectRelay(invocation), async (client) => {
    const relay = linkOf(invocation, client);
    for (const [at, side] of sides.entries()) {
      const sink = printer(`${side.place}:${showPath(side.path)}`);
      const openSource = () => openDownload(relay, { ...side, workspace });
      await withHostKey(invocation, client, () => copy({ openSource, openSink: () => Promise.resolve(sink) })).catch(
        (error: unknown) => {
          throw withResume(invocation, error, sides, at);
        },
      );
    }
  });
}

/** Takes a file to standard output. After a cut link it goes on, unless what it has printed has changed. */
function printer(name: string): TransferSink {
  const [hash, inTurn] = [newSha256(), inSequence()];
  let printed = 0;
  const spoilt = (why: string): PtylineError => new PtylineError('conflict', `What was printed of ${name} ${why}.`);
  return {
    path: name,
    offer: () =>
      inTurn(() => {
        const has = printed > 0 ? { length: printed, sha256: hash.hex(), whole: false } : undefined;
        return Promise.resolve({ wants: [{ path: '', has }], failures: [] });
      }),
    write: ({ parts: [part], bytes }) =>
      inTurn(async () => {
        if (part && part.offset !== printed) throw spoilt('has changed there since');
        for (const chunk of bytes) {
          hash.update(chunk);
          printed += chunk.length;
          if (!process.stdout.write(chunk)) await once(process.stdout, 'drain');
        }
        const sha256 = part?.sha256;
        if (sha256 && sha256 !== hash.hex()) throw spoilt('has another SHA-256 than the file');
        return { written: sha256 ? [{ path: '', size: printed, sha256 }] : [], failures: [] };
      }),
    end: () => Promise.resolve(),
  };
}
