import { copy, describeTransfer, nameOfSource, type TransferOrder, type TransferProgress } from '@ptyline/protocol';
import { found, userOf, type Handlers, type Handling } from '../../context.ts';
import type { Relay } from '../../relay.ts';
import { mustBeAllowed, type FileAct } from '../allowed.ts';
import { findPlace, idOf, nameOf, type Place } from '../places.ts';
import { Promised } from '../promised.ts';
import { mustStillReach } from './standing.ts';
import { handOver } from './steps.ts';
import type { Transfer } from './transfer.ts';

/** Milliseconds between two reports of a copy's progress. */
const REPORTS = 200;

export function transferHandlers(relay: Relay): Handlers<'transfer'> & Pick<Handlers, 'file.copy'> {
  async function open(context: Handling, act: Omit<FileAct, 'place'>, end: TransferOrder['end']): Promise<Transfer> {
    const place = found(context, 'place');
    const pass = await mustBeAllowed(relay, context, { ...act, place, continues: true });
    const transfer = await relay.transfers.open(context, place, end);
    transfer.closed.addEventListener('abort', () => void (transfer.finished ? pass.finished() : pass.interrupted()));
    return transfer;
  }

  return {
    async 'transfer.upload'({ place: _place, workspace: _workspace, promised: entries, ...terms }, context) {
      const { path, name, recursive, force } = terms;
      const promised = entries && new Promised(entries);
      const act = { verb: 'upload', path, name, recursive, force, ...promised?.act } as const;
      return handOver(await open(context, act, { receive: terms }), promised);
    },
    async 'transfer.download'({ path, recursive }, context) {
      const transfer = await open(context, { verb: 'download', path, recursive }, { send: { path, recursive } });
      return context.download ? { transfer: transfer.id, ticket: '', path: transfer.path } : handOver(transfer);
    },
    async 'file.copy'({ path, to, toPlace, workspace, recursive, force, again }, context) {
      const from = found(context, 'place');
      const place = toPlace ? await findPlace(relay.db, userOf(context), { place: toPlace, workspace }, {}) : from;
      const act = { verb: 'copy', place: from, path, to: { place, path: to }, recursive, force } as const;
      const pass = await mustBeAllowed(relay, context, { ...act, continues: true });
      const endOn = async (on: Place, end: TransferOrder['end']): Promise<Transfer['end']> => {
        await mustStillReach(relay, context, on);
        return (await relay.transfers.open(context, on, end)).end;
      };
      const into = { path: to, name: nameOfSource(path), force, source: JSON.stringify([idOf(from), path]) };
      const copied = await copy({
        signal: pausedBy(context.call.signal),
        progress: reporter(context),
        openSource: () => endOn(from, { send: { path, recursive } }),
        openSink: (terms) =>
          endOn(place, { receive: { ...into, recursive: recursive && terms.recursive, again: again || terms.again } }),
      }).catch(async (error: unknown) => {
        await pass.interrupted();
        throw error;
      });
      await pass.finished();
      const names = { place: nameOf(from), from: path, toPlace: nameOf(place) };
      return context.commit(() => Promise.resolve({ ...copied, ...names }));
    },
  };
}

/** A caller that has gone may only have lost its link, and come back. */
function pausedBy(signal: AbortSignal | undefined): AbortSignal {
  const paused = new AbortController();
  if (signal?.aborted) paused.abort('pause');
  signal?.addEventListener('abort', () => paused.abort('pause'));
  return paused.signal;
}

function reporter({ call }: Handling): (progress: TransferProgress) => void {
  let last = -Infinity;
  return (progress) => {
    if (performance.now() - last < REPORTS && !progress.waiting) return;
    last = performance.now();
    call.progress?.({ message: describeTransfer(progress) });
  };
}
